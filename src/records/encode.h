/* Values to bytes, in this machine's byte order: the inverse of the decoders beside it. */
#pragma once

#include "base/text.h"
#include "records/features.h"
#include "records/sideband.h"

static inline void encode_u32(struct text *out, uint32_t value)
{
	text_add_bytes(out, &value, sizeof(value));
}

static inline void encode_u64(struct text *out, uint64_t value)
{
	text_add_bytes(out, &value, sizeof(value));
}

/* Starts a record, and returns the mark that record_end() wants. */
size_t record_begin(struct text *out, uint32_t type, uint16_t misc);
/* Pads the record to whole words and fills in its size. Takes it back if it is too large. */
bool record_end(struct text *out, size_t start);

/*
 * For the records that a recorder makes up: MMAP, MMAP2, COMM, FORK, EXIT and LOST_SAMPLES.
 * `attr` decides what the trailer holds. An MMAP2 with a build id gets its misc bit here.
 */
void sideband_encode(struct text *out, const struct sideband *sideband, const struct attr *attr);
/* Puts a build id in place of the device and inode of an MMAP2, whose size does not change. */
void mmap2_set_build_id(uint8_t *record, const struct build_id *id);

/* An entry of FEATURE_BUILD_ID, whose type is 0, or a RECORD_BUILD_ID. */
void file_identity_encode(struct text *out, uint32_t type, const struct file_identity *file);

/* A recording stores all its attrs at one size: the smallest that loses nothing of any. */
uint32_t events_attr_size(const struct events *events);
void attr_encode(struct text *out, const struct attr *attr, uint32_t size);

/* The features that have a section: those that are present, and the events' descriptions. */
uint64_t features_to_encode(const struct features *features, const struct events *events);
void feature_encode(struct text *out, enum feature feature, const struct features *features,
		    const struct events *events);
