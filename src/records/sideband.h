/* The kernel's records other than samples, decoded. Names still point into the record. */
#pragma once

#include "records/build_id.h"
#include "records/sample.h"

struct mmap_record {
	uint32_t pid, tid;
	uint64_t start, length, page_offset;
	/* Only in RECORD_MMAP2, which has the build id or else the next four. */
	struct build_id build_id;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags; /* PROT_* and MAP_*; guessed from `misc` for RECORD_MMAP */
	struct slice path;
};

struct comm_record {
	uint32_t pid, tid;
	struct slice name;
};

struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
};

struct lost_record {
	uint64_t id; /* only in RECORD_LOST */
	uint64_t count;
};

struct throttle_record {
	uint64_t time, id, stream_id;
};

/* The thread on the other side of a RECORD_SWITCH_CPU_WIDE. */
struct switch_record {
	uint32_t pid, tid;
};

struct read_record {
	uint32_t pid, tid;
	struct counter_values values;
};

struct aux_record {
	uint64_t offset, size, flags;
};

struct namespaces_record {
	uint32_t pid, tid;
	struct words links; /* a device and an inode for each namespace */
};

struct ksymbol_record {
	uint64_t address;
	uint32_t length;
	uint16_t type, flags;
	struct slice name;
};

struct bpf_record {
	uint16_t type, flags;
	uint32_t id;
};

struct cgroup_record {
	uint64_t id;
	struct slice path;
};

struct text_poke_record {
	uint64_t address;
	uint16_t old_length, new_length;
};

struct deferred_record {
	uint64_t cookie;
	struct words callchain;
};

struct sideband {
	uint32_t type; /* picks the member of the union */
	uint16_t misc;
	struct sample_id id;
	union {
		struct mmap_record mmap;	   /* MMAP, MMAP2 */
		struct comm_record comm;	   /* COMM; ITRACE_START, without a name */
		struct task_record task;	   /* FORK, EXIT */
		struct lost_record lost;	   /* LOST, LOST_SAMPLES */
		struct throttle_record throttle;   /* THROTTLE, UNTHROTTLE */
		struct switch_record other_thread; /* SWITCH_CPU_WIDE */
		struct read_record read;
		struct aux_record aux;
		struct namespaces_record namespaces;
		struct ksymbol_record ksymbol;
		struct bpf_record bpf;
		struct cgroup_record cgroup;
		struct text_poke_record text_poke;
		struct deferred_record deferred;
		uint64_t hardware_id; /* AUX_OUTPUT_HW_ID */
	};
};

/* False if the record is too short for its type. An unknown type yields just the trailer. */
bool sideband_decode(const struct record *record, const struct attr *attr,
		     struct sideband *sideband);
