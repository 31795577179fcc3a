/* What a profile can keep of branches and memory accesses, besides where their code is. */
#pragma once

#include "profile/frame.h"

#define NO_FRAME UINT32_MAX

enum {
	DATA_LINE_SIZE = 64,
};

/* Of one branch or one access. What was not asked for is zero. */
struct detail {
	const struct frame *place; /* the branch's source, or the data; set when frames are named */
	uint64_t branch_flags;
	uint64_t data_source, weight;
	uint64_t address, physical_address, data_page_size;
	uint16_t instruction_latency, third_weight;
	uint32_t place_number; /* among the frames, or NO_FRAME */
};

/* The kinds of all the branches that were seen. Those of no known kind are not counted. */
struct branch_census {
	uint64_t total;
	uint64_t by_type[BRANCH_SEE_NEW_TYPE], by_new_type[BRANCH_NEW_TYPES];
	uint64_t forward, backward; /* conditional ones */
	uint64_t cross_4k, cross_2m;
};

/* A recorded branch, and the straight run of code that led up to it. */
struct hop {
	uint32_t start, from, to; /* frames; the first and the last may be NO_FRAME */
	uint64_t flags;		  /* for branch_decode(), whose cycles then mean nothing */
	uint64_t count, cycles;	  /* either each of them had cycles, or none */
};

struct hops {
	VECTOR_MEMBERS(struct hop);
};
