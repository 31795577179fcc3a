#include "tui/notebook.h"

static void add(struct notebook *notebook, const char *line, const char *hint)
{
	pthread_mutex_lock(&notebook->lock);
	text_add_name(&notebook->lines, line, 0);
	if (hint) {
		text_add(&notebook->lines, "; ");
		text_add_name(&notebook->lines, hint, 0);
	}
	text_add(&notebook->lines, "\n\n");
	notebook->count++;
	pthread_mutex_unlock(&notebook->lock);
}

static void emit(void *context, const char *line)
{
	struct notebook *notebook = context;

	add(notebook, line, NULL);
	if (!notebook->is_quiet)
		notebook->echo->emit(notebook->echo->context, line);
}

void notebook_init(struct notebook *notebook, const struct notices *echo)
{
	*notebook =
		(struct notebook){ { emit, notebook }, echo, .lock = PTHREAD_MUTEX_INITIALIZER };
}

void notebook_deinit(struct notebook *notebook)
{
	text_deinit(&notebook->lines);
	pthread_mutex_destroy(&notebook->lock);
}

size_t notebook_read(struct notebook *notebook, struct text *out)
{
	pthread_mutex_lock(&notebook->lock);
	if (out)
		text_add_bytes(out, notebook->lines.chars, notebook->lines.length);

	const size_t count = notebook->count;

	pthread_mutex_unlock(&notebook->lock);
	return count;
}

void notebook_add_error(struct notebook *notebook, const struct error *error)
{
	add(notebook, error->message, error->hint);
}
