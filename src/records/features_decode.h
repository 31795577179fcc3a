/* The header's optional sections, from bytes to values. */
#pragma once

#include "records/features.h"

/* False for the features of which we note only that they are present. */
bool feature_has_decoder(enum feature feature);

/*
 * Call it in ascending order of features, once the events are known. Only a feature that
 * decodes becomes present.
 */
FALLIBLE feature_decode(enum feature feature, struct cursor bytes, struct features *features,
			struct events *events);

/* An entry of FEATURE_BUILD_ID or a RECORD_BUILD_ID, whose path is returned beside it. */
bool file_identity_decode(struct cursor *bytes, struct file_identity *identity, struct slice *path);
