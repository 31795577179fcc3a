/* The smallest library with an inlined call, a call through the linkage table and a realigned
 * stack. */
int elsewhere(void *bytes);

static inline int twice(int value)
{
	return elsewhere(&value) + elsewhere(0);
}

int looping(int count)
{
	int sum = 0;

	while (count--)
		sum += twice(count);
	return sum;
}

int realigned(int size)
{
	_Alignas(64) char fixed[64];

	return size ? elsewhere(fixed) + elsewhere(__builtin_alloca(size)) : looping(3);
}
