/*
 * A library, or with -DSTATIC=1 a program, that needs no C library and so can be linked for any
 * architecture. It is never run. Each call_NAME() makes one call, to NAME(), through a PLT.
 */
#define CALLER(name)               \
	int name(void);            \
	int call_##name(void)      \
	{                          \
		return name() + 1; \
	}

int counter = 1;
const char greeting[] = "hello";

static __attribute__((noinline)) int hidden(void)
{
	return counter++;
}

int visible(void)
{
	return hidden() + 2;
}

#ifdef INDIRECT
static __attribute__((used)) void *pick(void)
{
	return hidden;
}

__attribute__((ifunc("pick"))) int indirect(void);
CALLER(indirect)
#endif

#if !STATIC
CALLER(first)
CALLER(second)
CALLER(taken)

/* GNU ld gives a function whose address is taken another kind of stub. */
void *address_of_taken(void)
{
	return taken;
}
#endif
