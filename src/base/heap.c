#include "base/heap.h"

static inline bool precedes(const struct heap_entry *a, const struct heap_entry *b)
{
	return a->major < b->major || (a->major == b->major && a->minor < b->minor);
}

struct error *heap_push(struct heap *heap, struct heap_entry entry)
{
	TRY(vector_reserve(heap, 1));

	size_t hole = heap->count++;

	for (; hole && precedes(&entry, &heap->items[(hole - 1) / 2]); hole = (hole - 1) / 2)
		heap->items[hole] = heap->items[(hole - 1) / 2];
	heap->items[hole] = entry;
	return NULL;
}

static inline void sink_from_top(struct heap *heap, struct heap_entry entry)
{
	size_t hole = 0;

	for (size_t child = 1; child < heap->count; hole = child, child = 2 * child + 1) {
		if (child + 1 < heap->count &&
		    precedes(&heap->items[child + 1], &heap->items[child]))
			child++;
		if (!precedes(&heap->items[child], &entry))
			break;
		heap->items[hole] = heap->items[child];
	}
	heap->items[hole] = entry;
}

void *heap_pop(struct heap *heap)
{
	void *item = heap->items[0].item;

	heap->count--;
	sink_from_top(heap, heap->items[heap->count]);
	return item;
}

void heap_update_least(struct heap *heap, uint64_t major, uint64_t minor)
{
	sink_from_top(heap, (struct heap_entry){ major, minor, heap->items[0].item });
}
