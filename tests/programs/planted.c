/*
 * For AArch64, without a C library. It is never run: tests/support/planted.py makes up what SPE
 * would say of it, and finds the lines by their marks.
 */
struct node {
	struct node *next;
};

struct node first = { &first };
long table[512] = { 1 };
/* Each thread has a counter of its own, and both are in one cache line. */
_Alignas(64) volatile long counters[8] = { 1 };
/* Read by all, written by none. */
_Alignas(64) volatile long settings[8] = { 1 };

__attribute__((noinline)) long chase(const struct node *node)
{
	long length = 0;

	for (; node; length++)
		node = node->next; /* mark: slow load */
	return length;
}

__attribute__((noinline)) long add_up(long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += table[i];  /* mark: fast load */
	return sum * settings[0]; /* mark: shared read */
}

__attribute__((noinline)) void produce(void)
{
	counters[0]++; /* mark: producer */
}

__attribute__((noinline)) void consume(void)
{
	counters[1]++; /* mark: consumer */
}

void start(void)
{
	for (;;) {
		table[0] = add_up(chase(&first));
		produce();
		consume();
	}
}
