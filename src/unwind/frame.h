/* One frame's registers, and the general way from them to its caller's. */
#pragma once

#include "arch/convention.h"
#include "object/cfi.h"
#include "records/sample.h"

/* All the memory that there is: the bytes from the sampled stack pointer upwards. */
struct stack_copy {
	struct bytes bytes;
	uint64_t start;
};

static inline bool stack_copy_read(const struct stack_copy *copy, uint64_t address, uint64_t *word)
{
	const uint64_t at = address - copy->start;

	if (unlikely(at > copy->bytes.size || copy->bytes.size - at < sizeof(*word)))
		return false;
	*word = load_u64(copy->bytes.start + at, false);
	return true;
}

struct frame_registers {
	uint64_t known; /* a bit for each */
	uint64_t values[CFI_REGISTERS];
};

enum step {
	STEP_TAKEN,
	STEP_OFF_COPY, /* what is needed lies past its end */
	STEP_FAILED,
};

/* For a read that failed. No copy, however large, holds what lies below the stack pointer. */
static inline enum step stack_copy_miss(const struct stack_copy *copy, uint64_t address)
{
	return address < copy->start ? STEP_FAILED : STEP_OFF_COPY;
}

static inline bool frame_knows(const struct frame_registers *frame, uint64_t number)
{
	return number < CFI_REGISTERS && frame->known & BIT(number);
}

/* False if the sample lacks the program counter or the stack pointer. */
bool frame_from_sample(struct frame_registers *frame, const struct convention *convention,
		       const struct registers *sampled);

/* Turns the frame into its caller's, whose program counter is the return address. */
enum step frame_step(struct frame_registers *frame, const struct convention *convention,
		     const struct cfi_row *row, const struct stack_copy *copy);
