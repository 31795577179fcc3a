/* brisk_spe_*: the operations of one bare buffer. */
#include "api/boundary.h"
#include "spe/model.h"

struct brisk_spe {
	struct cursor bytes;
	struct spe_decoder decoder;
	struct spe_model model;
	struct brisk_spe_operation shown;
};

struct brisk_error *brisk_spe_open(const void *bytes, size_t size, uint64_t midr,
				   struct brisk_spe **spe)
{
	*spe = malloc(sizeof(**spe));
	if (*spe)
		**spe = (struct brisk_spe){ .bytes = cursor_over(bytes, size, false),
					    .model = spe_model_of_cpu(midr, 0) };
	return published(allocated(*spe));
}

static uint32_t kind_of(const struct spe_operation *operation)
{
	if (!(operation->parts & SPE_HAS_CLASS))
		return BRISK_SPE_UNKNOWN;
	switch (operation->class) {
	case SPE_CLASS_OTHER:
		return BRISK_SPE_OTHER;
	case SPE_CLASS_MEMORY:
		return spe_is_store(operation) ? BRISK_SPE_STORE : BRISK_SPE_LOAD;
	case SPE_CLASS_BRANCH:
		return BRISK_SPE_BRANCH;
	default:
		return BRISK_SPE_UNKNOWN;
	}
}

const struct brisk_spe_operation *brisk_spe_next(struct brisk_spe *spe)
{
	struct spe_operation operation;

	if (!spe_decode(&spe->decoder, &spe->bytes, true, &operation))
		return NULL;
	spe->shown = (struct brisk_spe_operation){
		.size = sizeof(spe->shown),
		.pc = operation.pc,
		.target = operation.target,
		.previous_target = operation.previous_target,
		.address = operation.address,
		.physical_address = operation.physical_address,
		.ticks = operation.ticks,
		.events = operation.events,
		.data_source = spe_data_source(&spe->model, &operation),
		.context = operation.context,
		.latency = operation.latency,
		.issue_latency = operation.issue_latency,
		.translation_latency = operation.translation_latency,
		.kind = kind_of(&operation),
	};
	return &spe->shown;
}

uint64_t brisk_spe_dropped(const struct brisk_spe *spe)
{
	return spe->decoder.damage.dropped_records;
}

void brisk_spe_close(struct brisk_spe *spe)
{
	free(spe);
}
