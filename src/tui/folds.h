/*
 * Which lines of an outline are open. A line goes by a hash of what it and its parents say, so it
 * stays open when the outline is made again from other samples. Zeroed means all closed.
 */
#pragma once

#include "base/keys.h"

/* What the user last asked of a line. */
struct fold {
	uint32_t when; /* counted in requests; 0 for never */
	bool is_open;
	bool is_deep; /* it goes for all below the line, too */
};

struct folds {
	struct keys lines;
	VECTOR(struct fold) of_line;
	struct fold of_all;
	uint32_t requests;
};

FALLIBLE folds_set(struct folds *folds, uint64_t line, bool is_open, bool is_deep);
void folds_set_all(struct folds *folds, bool is_open);
void folds_deinit(struct folds *folds);

/*
 * `inherited` is the latest deep request above the line, starting with `of_all`. It becomes the
 * one for the lines below.
 */
bool folds_is_open(const struct folds *folds, uint64_t line, struct fold *inherited);
