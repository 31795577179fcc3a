#include "spe/metadata.h"

#include <inttypes.h>

#include "records/encode.h"

enum {
	VERSION_1_WORDS = 2, /* it has no version number, and is known by its size */
	CURRENT_VERSION = 2,
};

bool spe_metadata_is_in(const struct record *record)
{
	struct cursor body = record_body(record);

	return record->type == RECORD_AUXTRACE_INFO && cursor_u32(&body) == AUXTRACE_TYPE_ARM_SPE;
}

static struct cursor take_words(struct cursor *body, uint64_t count)
{
	return cursor_take(body, cursor_count(body, count, sizeof(uint64_t)) * sizeof(uint64_t));
}

/* Parameters that an older recorder left out are zero, and those of a newer one are skipped. */
static struct error *decode_cpu(struct cursor *body, struct spe_cpu *cpu)
{
	const uint64_t magic = cursor_u64(body);

	cpu->number = cursor_u64(body);
	cpu->parameters = cursor_u64(body);

	struct cursor parameters = take_words(body, cpu->parameters);

	cpu->midr = cursor_u64(&parameters);
	cpu->pmu_type = cursor_u64(&parameters);
	cpu->min_interval = cursor_u64(&parameters);
	cpu->event_filter = cursor_u64(&parameters);
	if (body->overrun)
		return error_create("the SPE metadata ends inside its list of CPUs");
	if (magic != SPE_CPU_MAGIC)
		return error_create("the SPE metadata has %#" PRIx64 " where a CPU should start",
				    magic);
	return NULL;
}

struct error *spe_metadata_decode(const struct record *record, struct spe_metadata *metadata)
{
	struct cursor body = record_body(record);

	cursor_u64(&body); /* the kind of trace */
	if (body.left == VERSION_1_WORDS * sizeof(uint64_t)) {
		metadata->version = 1;
		metadata->pmu_type = cursor_u64(&body);
		metadata->has_cpu_buffers = cursor_u64(&body);
		return NULL;
	}
	metadata->version = cursor_u64(&body);

	const uint64_t header_words = cursor_u64(&body);

	metadata->pmu_type = cursor_u64(&body);

	const uint64_t cpus = cursor_u64(&body);

	take_words(&body, header_words - SPE_HEADER_WORDS);
	if (body.overrun)
		return error_create("the SPE metadata ends inside its header");
	for (uint64_t i = 0; i < cpus; i++) {
		struct spe_cpu cpu;

		TRY(decode_cpu(&body, &cpu));
		TRY(vector_push(&metadata->cpus, cpu));
	}
	return NULL;
}

struct error *spe_metadata_encode(struct text *out, const struct spe_metadata *metadata)
{
	const size_t start = record_begin(out, RECORD_AUXTRACE_INFO, 0);
	const uint64_t header[] = { AUXTRACE_TYPE_ARM_SPE, CURRENT_VERSION, SPE_HEADER_WORDS,
				    metadata->pmu_type, metadata->cpus.count };

	text_add_bytes(out, header, sizeof(header));
	vector_for_each(cpu, &metadata->cpus) {
		const uint64_t words[] = { SPE_CPU_MAGIC,    cpu->number,   SPE_CPU_PARAMETERS,
					   cpu->midr,	     cpu->pmu_type, cpu->min_interval,
					   cpu->event_filter };

		text_add_bytes(out, words, sizeof(words));
	}
	TRY(text_status(out));
	if (record_end(out, start))
		return NULL;
	return error_set_hint(
		error_create("%zu CPUs do not fit in the SPE metadata", metadata->cpus.count),
		"record fewer with -C");
}

void spe_metadata_deinit(struct spe_metadata *metadata)
{
	vector_deinit(&metadata->cpus);
}
