/* What a report can group by. Each key is one row of a table. */
#pragma once

#include "base/text.h"
#include "profile/profile.h"

enum sort_key_id {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_TGID,
	KEY_CPU,
	KEY_TIME,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SYMOFF,
	KEY_SRCLINE,
	KEY_SRCFILE,
	KEY_STATE,

	KEY_DSO_FROM,
	KEY_DSO_TO,
	KEY_SYMBOL_FROM,
	KEY_SYMBOL_TO,
	KEY_ADDR_FROM,
	KEY_ADDR_TO,
	KEY_SRCLINE_FROM,
	KEY_SRCLINE_TO,
	KEY_MISPREDICT,
	KEY_IN_TX,
	KEY_ABORT,
	KEY_CYCLES,
	KEY_HISTORY_PREDICTED,
	KEY_HISTORY_ABORTS,
	KEY_HISTORY_CYCLES,

	KEY_WEIGHT,
	KEY_LOCAL_WEIGHT,
	KEY_INS_LAT,
	KEY_LOCAL_INS_LAT,
	KEY_RETIRE_LAT,
	KEY_LOCAL_RETIRE_LAT,
	KEY_MEM,
	KEY_SNOOP,
	KEY_TLB,
	KEY_LOCKED,
	KEY_BLOCKED,
	KEY_SYMBOL_DADDR,
	KEY_DSO_DADDR,
	KEY_DCACHELINE,
	KEY_PHYS_DADDR,
	KEY_DATA_PAGE_SIZE,
	KEY_COUNT,
};

/* A place in the profile. A key looks at the context or at the frame, never at both. */
struct subject {
	const struct context *context;
	const struct frame *frame;
};

struct label_style {
	const struct machine *machine;
	bool nanoseconds;
	/* Of the row, for the keys that show a sum. */
	uint64_t samples;
	const struct step_tally *steps; /* may be null */
};

typedef void sort_key_label(struct text *out, struct subject subject,
			    const struct label_style *style);

struct sort_key {
	const char *name;
	const char *title;
	uint32_t needs;	     /* enum profile_need */
	bool is_of_code;     /* so that a caller has a value for it too */
	uint8_t least_width; /* of its column, as in perf */
	bool is_ragged;	     /* perf does not pad it at the end of a line */
	/* Appends bytes that are the same for two subjects exactly if they share a row. */
	void (*identify)(struct text *out, struct subject subject);
	int (*compare)(struct subject a, struct subject b);
	sort_key_label *label;
};

extern const struct sort_key sort_keys[KEY_COUNT];

/* Whether the key's labels are names of functions, and if so the one that it has for a subject. */
bool sort_key_names_functions(const struct sort_key *key);
const struct frame *sort_key_function(const struct sort_key *key, struct subject subject);
