/* A hot loop with one path through it. Tests build it again with lines added, and with the
 * condition flipped. */
static volatile unsigned long sink, limit = 1;

/* More code may go here. */

static __attribute__((noipa)) void accept(void)
{
	sink += 1;
}

static __attribute__((noipa)) void reject(void)
{
	sink += 2;
}

static __attribute__((noipa)) void account(void)
{
	sink += 3;
}

static inline __attribute__((always_inline)) void step(unsigned long value)
{
	account();
	if (value >= limit)
		accept();
	else
		reject();
	account();
	sink++;
}

int main(void)
{
	for (unsigned long round = 1; round < 20000000; round++)
		step(round);
	return 0;
}
