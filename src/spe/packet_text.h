/* SPE packets and metadata in the words of perf's dumps. */
#pragma once

#include "spe/metadata.h"
#include "spe/model.h"
#include "spe/packet.h"

/* "LD GP-REG" */
void spe_add_operation_text(struct text *out, enum spe_class class, uint8_t subclass);
/* " RETIRED L1D-ACCESS", with a blank before each. */
void spe_add_events_text(struct text *out, uint64_t events, const struct spe_model *model);

/* A line with the offset, the packet's bytes and its meaning. */
void spe_dump_packet(struct text *out, uint64_t offset, const uint8_t *bytes,
		     const struct spe_packet *packet, const struct spe_model *model);
/* A line for each word. */
void spe_dump_metadata(struct text *out, const struct spe_metadata *metadata);
