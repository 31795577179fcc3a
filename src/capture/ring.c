#include "capture/ring.h"

#include <errno.h>
#include <sys/mman.h>

#include "records/stack_copy.h"

static int map(struct ring *ring, int fd, size_t size, int flags)
{
	const size_t page = (size_t)getpagesize();
	void *mapping = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED | flags, fd, 0);

	if (mapping == MAP_FAILED)
		return errno;
	*ring = (struct ring){ mapping, (uint8_t *)mapping + page, size };
	return 0;
}

int ring_map(struct ring *ring, int fd, size_t size)
{
	return map(ring, fd, size, 0);
}

struct error *ring_create(struct ring *ring, size_t size)
{
	return map(ring, -1, size, MAP_ANONYMOUS) ? &error_no_memory : NULL;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	*ring = (struct ring){ 0 };
}

bool ring_put(const struct ring *ring, const void *records, size_t size)
{
	const uint64_t head = ring->control->data_head,
		       tail = __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
	const size_t start = head & (ring->size - 1), before_wrap = MIN(size, ring->size - start);

	if (size > ring->size - (head - tail))
		return false;
	memcpy(ring->data + start, records, before_wrap);
	memcpy(ring->data, (const uint8_t *)records + before_wrap, size - before_wrap);
	__atomic_store_n(&ring->control->data_head, head + size, __ATOMIC_RELEASE);
	return true;
}

size_t ring_waiting(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) -
	       ring->control->data_tail;
}

static void copy_out(const struct ring *ring, uint64_t position, size_t size, uint8_t *buffer)
{
	const size_t start = position & (ring->size - 1),
		     before_wrap = MIN(size, ring->size - start);

	memcpy(buffer, ring->data + start, before_wrap);
	memcpy(buffer + before_wrap, ring->data, size - before_wrap);
}

size_t ring_take(struct ring *ring, uint8_t *buffer, size_t limit)
{
	const uint64_t tail = ring->control->data_tail;
	size_t taken = 0;

	copy_out(ring, tail, limit, buffer);
	while (limit - taken >= RECORD_HEADER_SIZE) {
		const size_t size = record_at(buffer + taken, false).size;

		if (size < RECORD_HEADER_SIZE || size > limit - taken)
			break;
		taken += size;
	}
	__atomic_store_n(&ring->control->data_tail, tail + taken, __ATOMIC_RELEASE);
	return taken;
}

/* We are woken at half. A small ring fills up while we wait for a CPU, not while we copy. */
static bool is_about_to_overflow(const struct ring *ring)
{
	return ring->size >= 8 * MIB && ring_waiting(ring) > ring->size / 8 * 5;
}

static size_t copy_trimmed(const struct record *record, const struct events *events, size_t longest,
			   uint8_t *out)
{
	const struct event *event =
		record->type == RECORD_SAMPLE ? record_event(record, events) : NULL;

	if (event && event->unwinds_live)
		return stack_copy_trim(record, event, longest, out);
	memmove(out, record->bytes, record->size);
	return record->size;
}

size_t ring_take_trimmed(struct ring *ring, const struct events *events, size_t limit,
			 uint8_t *buffer, size_t capacity, size_t *stored)
{
	const uint64_t tail = ring->control->data_tail;
	const size_t longest = is_about_to_overflow(ring) ? SHORT_STACK_COPY : SIZE_MAX;
	size_t taken = 0;

	/* Records are whole words, so a header never wraps around. */
	for (*stored = 0; taken < limit && capacity - *stored >= RECORD_MAX_SIZE;) {
		const size_t start = (tail + taken) & (ring->size - 1);
		struct record record = record_at(ring->data + start, false);

		if (record.size < RECORD_HEADER_SIZE || record.size > limit - taken)
			break;
		if (record.size > ring->size - start) {
			copy_out(ring, start, record.size, buffer + *stored);
			record.bytes = buffer + *stored;
		}
		*stored += copy_trimmed(&record, events, longest, buffer + *stored);
		taken += record.size;
	}
	__atomic_store_n(&ring->control->data_tail, tail + taken, __ATOMIC_RELEASE);
	return taken;
}
