#include "tui/folds.h"

struct error *folds_set(struct folds *folds, uint64_t line, bool is_open, bool is_deep)
{
	uint32_t number;

	TRY(vector_reserve(&folds->of_line, 1));
	TRY(keys_intern(&folds->lines, &line, sizeof(line), &number));
	folds->of_line.count = keys_count(&folds->lines);
	folds->of_line.items[number] = (struct fold){ ++folds->requests, is_open, is_deep };
	return NULL;
}

void folds_set_all(struct folds *folds, bool is_open)
{
	folds->of_all = (struct fold){ ++folds->requests, is_open, true };
}

void folds_deinit(struct folds *folds)
{
	keys_deinit(&folds->lines);
	vector_deinit(&folds->of_line);
}

bool folds_is_open(const struct folds *folds, uint64_t line, struct fold *inherited)
{
	uint32_t number;

	if (!keys_find(&folds->lines, &line, sizeof(line), &number) ||
	    folds->of_line.items[number].when < inherited->when)
		return inherited->is_open;
	if (folds->of_line.items[number].is_deep)
		*inherited = folds->of_line.items[number];
	return folds->of_line.items[number].is_open;
}
