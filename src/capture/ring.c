#include "capture/ring.h"

#include <errno.h>
#include <sys/mman.h>

#include "records/record.h"

int ring_map(struct ring *ring, int fd, size_t size)
{
	const size_t page = (size_t)getpagesize();
	void *mapping = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapping == MAP_FAILED)
		return errno;
	*ring = (struct ring){ mapping, (const uint8_t *)mapping + page, size };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	*ring = (struct ring){ 0 };
}

size_t ring_waiting(const struct ring *ring)
{
	return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) -
	       ring->control->data_tail;
}

size_t ring_take(struct ring *ring, uint8_t *buffer, size_t limit)
{
	const uint64_t tail = ring->control->data_tail;
	const size_t start = tail & (ring->size - 1), before_wrap = MIN(limit, ring->size - start);
	size_t taken = 0;

	memcpy(buffer, ring->data + start, before_wrap);
	memcpy(buffer + before_wrap, ring->data, limit - before_wrap);
	while (limit - taken >= RECORD_HEADER_SIZE) {
		const size_t size = record_at(buffer + taken, false).size;

		if (size < RECORD_HEADER_SIZE || size > limit - taken)
			break;
		taken += size;
	}
	__atomic_store_n(&ring->control->data_tail, tail + taken, __ATOMIC_RELEASE);
	return taken;
}
