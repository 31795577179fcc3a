#include "profile/loops.h"

#include <string.h>

static bool is_same(const struct path_step *a, const struct path_step *b)
{
	return a->from == b->from && a->to == b->to;
}

/* The least p for which each step equals the one p before it, as Knuth, Morris and Pratt find it.
 */
static size_t period_of(const struct branch_path *path)
{
	uint16_t borders[MAX_PATH_STEPS];
	uint16_t border = borders[0] = 0;

	for (size_t i = 1; i < path->count; i++) {
		while (border && !is_same(&path->steps[i], &path->steps[border]))
			border = borders[border - 1];
		border = (uint16_t)(border + is_same(&path->steps[i], &path->steps[border]));
		borders[i] = border;
	}
	return path->count - border;
}

static bool ends_in_repeat(const struct path_step *end, size_t length)
{
	for (size_t back = 1; back <= length; back++)
		if (!is_same(end - back, end - back - length))
			return false;
	return true;
}

/* What has been kept holds no repeat, so each new step can end one at most. */
static void drop_repeats(struct branch_path *path)
{
	struct path_step *steps = path->steps;
	size_t kept = 0;

	for (size_t next = 0; next < path->count; next++) {
		size_t length = 1;

		steps[kept++] = steps[next];
		while (2 * length <= kept && !ends_in_repeat(steps + kept, length))
			length++;
		if (2 * length > kept)
			continue;
		kept -= length;
		for (size_t i = kept; i < kept + length; i++)
			timing_add(&steps[i - length].timing, steps[i].timing);
	}
	path->count = kept;
}

/* No inner loop runs across a step that the turn has only once, so the turn is cut there. */
static void start_at_rarest_step(struct branch_path *path)
{
	struct path_step turned[MAX_PATH_STEPS];
	size_t first = 0, fewest = SIZE_MAX;

	for (size_t i = 0; i < path->count && fewest > 1; i++) {
		size_t count = 0;

		for (size_t j = 0; j < path->count; j++)
			count += is_same(&path->steps[i], &path->steps[j]);
		if (count < fewest) {
			fewest = count;
			first = i;
		}
	}
	for (size_t i = 0; i < path->count; i++)
		turned[i] = path->steps[(first + i) % path->count];
	memcpy(path->steps, turned, path->count * sizeof(*turned));
}

static void keep_one_period(struct branch_path *path, size_t period)
{
	for (size_t i = period; i < path->count; i++)
		timing_add(&path->steps[i % period].timing, path->steps[i].timing);
	path->count = period;
	start_at_rarest_step(path);
	drop_repeats(path);
}

/* Whether, wherever the path is cut, a step from before the cut comes again after it. */
static bool stays_in_loop(const struct branch_path *path)
{
	size_t reach = 0;

	for (size_t i = 0; i <= reach && reach + 1 < path->count; i++) {
		size_t last = path->count - 1;

		while (last > reach && !is_same(&path->steps[i], &path->steps[last]))
			last--;
		reach = last;
	}
	return reach && reach + 1 == path->count;
}

static void keep_latest_turn(struct branch_path *path)
{
	for (size_t start = path->count; start--;)
		for (size_t again = start + 1; again < path->count; again++) {
			if (!is_same(&path->steps[start], &path->steps[again]))
				continue;
			path->count = again - start;
			memmove(path->steps, path->steps + start + 1,
				path->count * sizeof(*path->steps));
			return;
		}
}

void branch_path_fold(struct branch_path *path)
{
	const size_t period = period_of(path);
	const bool is_periodic = path->count && 2 * period <= path->count;

	path->is_loop = is_periodic || stays_in_loop(path);
	if (is_periodic)
		keep_one_period(path, period);
	else if (path->is_loop)
		keep_latest_turn(path);
	else
		drop_repeats(path);
}
