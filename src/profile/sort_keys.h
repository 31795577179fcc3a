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
};

struct sort_key {
	const char *name;
	const char *title;
	uint32_t needs;	 /* enum profile_need */
	bool is_of_code; /* so that a caller has a value for it too */
	/* Appends bytes that are the same for two subjects exactly if they share a row. */
	void (*identify)(struct text *out, struct subject subject);
	int (*compare)(struct subject a, struct subject b);
	void (*label)(struct text *out, struct subject subject, const struct label_style *style);
};

extern const struct sort_key sort_keys[KEY_COUNT];
