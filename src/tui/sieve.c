#include "tui/sieve.h"

#include "tui/pen.h"

void sieve_deinit(struct sieve *sieve)
{
	vector_for_each(zoom, &sieve->zooms)
		free(zoom->label);
	vector_deinit(&sieve->zooms);
	text_deinit(&sieve->search);
	text_deinit(&sieve->scratch);
}

static const char *without_indent(const char *text)
{
	return text + strspn(text, " ");
}

const char *sieve_label(struct sieve *sieve, enum sort_key_id key, struct subject subject)
{
	sieve->scratch.length = 0;
	sort_keys[key].label(&sieve->scratch, subject, &sieve->style);
	return without_indent(text_string(&sieve->scratch));
}

struct zoom *sieve_find_zoom(const struct sieve *sieve, enum sort_key_id key)
{
	vector_for_each(zoom, &sieve->zooms)
		if (zoom->key == key)
			return zoom;
	return NULL;
}

static void remove_zoom(struct sieve *sieve, struct zoom *zoom)
{
	free(zoom->label);
	memmove(zoom, zoom + 1, (size_t)(vector_last(&sieve->zooms) - zoom) * sizeof(*zoom));
	sieve->zooms.count--;
}

struct error *sieve_toggle_zoom(struct sieve *sieve, enum sort_key_id key, struct subject subject)
{
	struct zoom *zoom = sieve_find_zoom(sieve, key);

	if (zoom) {
		remove_zoom(sieve, zoom);
		return NULL;
	}

	AUTO_FREE char *label = strdup(sieve_label(sieve, key, subject));

	TRY(allocated(label));
	TRY(vector_push(&sieve->zooms, (struct zoom){ key, label }));
	label = NULL;
	return text_status(&sieve->scratch);
}

bool sieve_widen(struct sieve *sieve)
{
	if (sieve->search.length)
		sieve->search.length = 0;
	else if (sieve->zooms.count)
		remove_zoom(sieve, vector_last(&sieve->zooms));
	else if (sieve->limits.hides_kernel || sieve->limits.hides_user)
		sieve->limits.hides_kernel = sieve->limits.hides_user = false;
	else
		return false;
	return true;
}

bool sieve_zooms_accept(struct sieve *sieve, struct subject subject)
{
	if (subject.frame && !row_limits_accept_code(&sieve->limits, subject.frame))
		return false;
	if (subject.frame && sieve->choice &&
	    !function_choice_has(sieve->choice, subject.frame->match.symbol))
		return false;
	vector_for_each(zoom, &sieve->zooms)
		if ((subject.frame || !sort_keys[zoom->key].is_of_code) &&
		    strcmp(sieve_label(sieve, zoom->key, subject), zoom->label) != 0)
			return false;
	return true;
}

bool sieve_search_accepts(struct sieve *sieve, const struct table_row *row)
{
	const struct histogram_query *query = &row->level->histogram->query;

	if (!sieve->search.length)
		return true;

	const bool names_function = row_function(row);

	for (size_t i = 0; i < query->key_count; i++) {
		if (names_function && !row_function_at(row, i))
			continue;
		/* In a hierarchy, a row has only the label of its own level. */
		if (search_finds(text_string(&sieve->search),
				 row->labels[i]
					 ? row->labels[i]
					 : sieve_label(sieve, query->keys[i], row_subject(row))))
			return true;
	}
	return false;
}

const char *zoom_title(enum sort_key_id key)
{
	return without_indent(sort_keys[key].title);
}

void sieve_describe(const struct sieve *sieve, struct text *out)
{
	vector_for_each(zoom, &sieve->zooms)
		text_printf(out, ", %s: %s", zoom_title(zoom->key), zoom->label);
	text_add(out, sieve->limits.hides_kernel ? ", kernel hidden" : "");
	text_add(out, sieve->limits.hides_user ? ", user code hidden" : "");
	if (sieve->percent_limit > 0)
		text_printf(out, ", from %g%%", sieve->percent_limit);
}
