/* Does the same for ever, through much of libc, and without a system call. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;
static char text[64];
static volatile long sink;

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) void descend(int depth)
{
	if (!depth && sink >= 0)
		_longjmp(escape, 1);
	if (depth)
		descend(depth - 1);
	sink++;
}

__attribute__((noinline)) void one_round(void)
{
	int numbers[] = { 5, 3, 8, 1, 9, 2, 7 };

	qsort(numbers, sizeof(numbers) / sizeof(*numbers), sizeof(*numbers), compare);
	snprintf(text, sizeof(text), "%d %5x", numbers[3], numbers[6]);
	sink = strtol(text, NULL, 10) + (long)strlen(text);
	if (!_setjmp(escape))
		descend(4);
}

int main(void)
{
	for (;;)
		one_round();
}
