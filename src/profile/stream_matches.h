/* What became of the hottest streams of one event, on either side. */
#pragma once

#include "profile/stream_alignment.h"
#include "profile/streams.h"

#define NO_STREAM UINT32_MAX

enum stream_fate {
	STREAM_MATCHED,
	STREAM_OLD_ONLY,
	STREAM_NEW_ONLY,
	STREAM_CHANGED, /* each side has its own, and the two are much alike */
	STREAM_FATES,
};

/* Of a matched stream: whether its share has changed by more than chance, and by a factor of 1.5.
 */
enum stream_trend {
	STREAM_STEADY,
	STREAM_HOTTER,
	STREAM_COLDER,
};

struct stream_match {
	enum stream_fate fate;
	enum stream_trend trend;
	uint32_t streams[STREAM_SIDES];
	bool is_loop[STREAM_SIDES];
	struct alignment alignment;
	double heat; /* the larger of its shares */
	size_t rank; /* among equally hot ones */
};

/* Zeroed means empty. */
struct stream_matches {
	VECTOR_MEMBERS(struct stream_match); /* the hottest first */
};

/* Each side's `top` hottest are looked for among all of the other side's streams. */
FALLIBLE stream_matches_find(struct stream_matches *matches, const struct streams *streams,
			     size_t kind, size_t top);
void stream_matches_deinit(struct stream_matches *matches);
