/* The detail of a memory access: only what the query shows, since addresses are many. */
#include "profile/collector.h"

#include "machine/addresses.h"

/* With a mode added, it is unlike any that code has. */
#define DATA_VARIANT ((1U << LOCATOR_VARIANT_BITS) - 8)

static uint16_t mode_of_data(struct location at, uint16_t mode_of_access)
{
	if (!at.object)
		return mode_of_access;
	return object_kind(at.object) == OBJECT_KERNEL || object_kind(at.object) == OBJECT_MODULE
		       ? PERF_RECORD_MISC_KERNEL
		       : PERF_RECORD_MISC_USER;
}

static struct error *number_data(struct collector *collector, const struct sighting *seen,
				 struct detail *detail)
{
	const uint64_t kept = seen->needs & NEEDS_DATA_ADDRESS ? UINT64_MAX
			      : seen->needs & NEEDS_DATA_LINE  ? ~(uint64_t)(DATA_LINE_SIZE - 1)
							       : 0;
	struct frame data = { .at = machine_locate_data(seen->machine, seen->scene,
							seen->sample->address) };

	data.at.offset &= kept;
	data.cpumode = mode_of_data(data.at, seen->cpumode);
	detail->address = seen->sample->address & kept;

	const struct code_key key = { data.at.offset, locator_object(data.at.object) |
							      DATA_VARIANT | data.cpumode };

	if (locator_recall(&collector->locator, key, &detail->place_number))
		return NULL;
	return collector_add_frame(collector, key, data, &detail->place_number);
}

struct error *collect_access(struct collector *collector, const struct sighting *seen,
			     uint32_t *context)
{
	const struct sample_details *recorded = seen->sample->details;
	const uint32_t needs = seen->needs;
	struct detail detail = {
		.data_source = needs & NEEDS_DATA_SOURCE ? recorded->data_source : 0,
		.weight = needs & NEEDS_WEIGHT ? recorded->weight : 0,
		.physical_address = needs & NEEDS_PHYSICAL_ADDRESS ? recorded->physical_address : 0,
		.data_page_size = needs & NEEDS_DATA_PAGE_SIZE ? recorded->data_page_size : 0,
		.instruction_latency = needs & NEEDS_LATENCIES ? recorded->instruction_latency : 0,
		.third_weight = needs & NEEDS_LATENCIES ? recorded->third_weight : 0,
		.place_number = NO_FRAME,
	};

	if (needs & (NEEDS_DATA_OBJECT | NEEDS_DATA_LINE | NEEDS_DATA_ADDRESS))
		TRY(number_data(collector, seen, &detail));
	return collector_number_detail(collector, &detail, context);
}
