/*
 * Prints each sample of a recording, with its stack and its branches.
 *
 *	cc samples.c -o samples $(pkg-config --cflags --libs brisk)
 *	./samples perf.data
 */
#include <brisk/brisk.h>
#include <inttypes.h>
#include <stdio.h>

static const char *or_unknown(const char *name)
{
	return name ? name : "[unknown]";
}

static void print_notice(void *file, const char *line)
{
	fprintf(file, "%s\n", line);
}

static bool print_sample(void *file, const struct brisk_sample *sample)
{
	fprintf(file, "%s %" PRId32 " %" PRIu64 " %" PRIu64 " %s\n", or_unknown(sample->comm),
		sample->tid, sample->time, sample->period, sample->event);
	for (size_t i = 0; i < sample->stack_depth; i++) {
		const struct brisk_frame *frame = sample->stack[i];

		fprintf(file, "\t%s (%s)", or_unknown(frame->function),
			frame->is_inlined ? "inlined" : or_unknown(frame->module));
		if (frame->file)
			fprintf(file, " %s:%" PRIu32, frame->file, frame->line);
		fputc('\n', file);
	}
	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct brisk_branch *branch = sample->branches[i];

		fprintf(file, "\t%s -> %s%s\n", or_unknown(branch->from->function),
			or_unknown(branch->to->function),
			branch->is_mispredicted ? " (mispredicted)" : "");
	}
	return !ferror(file);
}

int main(int argc, char **argv)
{
	const struct brisk_recording_options options = { .size = sizeof(options),
							 .notice = print_notice,
							 .notice_context = stderr };
	struct brisk_recording *recording;
	struct brisk_error *error =
		brisk_recording_open(argc > 1 ? argv[1] : "perf.data", &options, &recording);

	if (!error)
		error = brisk_recording_walk(recording, print_sample, stdout);
	brisk_recording_close(recording);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", brisk_error_message(error));
	if (brisk_error_hint(error))
		fprintf(stderr, "%s\n", brisk_error_hint(error));
	brisk_error_destroy(error);
	return 1;
}
