#include "capture/schedule.h"

#include <inttypes.h>

#include "base/slice.h"

static struct error *add_switch(struct schedule *schedule, struct slice number)
{
	uint64_t ms = 0;

	TRY(slice_to_u64(slice_trim(number), 10, &ms));
	if (ms > UINT32_MAX)
		return error_create("%" PRIu64 " ms is above the limit of %" PRIu32, ms,
				    UINT32_MAX);
	if (schedule->switches.count && ms * NS_PER_MS <= *vector_last(&schedule->switches))
		return error_create("the times must increase, and %" PRIu64 " does not", ms);
	return vector_push(&schedule->switches, ms * NS_PER_MS);
}

struct error *schedule_parse(struct schedule *schedule, const char *text)
{
	schedule->switches.count = 0;
	schedule->starts_off = strcmp(text, "0") != 0;
	if (!schedule->starts_off || strcmp(text, "-1") == 0)
		return NULL;
	if (!strchr(text, '-'))
		return add_switch(schedule, slice_of(text));
	for (struct slice rest = slice_of(text), range, start; slice_split(&rest, ",", &range);) {
		slice_split(&range, "-", &start);
		if (!range.chars || !start.length)
			return error_create(
				"'%s' is neither a delay, nor -1, nor ranges like 10-20,30-40",
				text);
		TRY(add_switch(schedule, start));
		TRY(add_switch(schedule, range));
	}
	return NULL;
}

void schedule_deinit(struct schedule *schedule)
{
	vector_deinit(&schedule->switches);
}
