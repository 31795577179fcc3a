/* Something to profile: sorts numbers slowly and counts the primes among them. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline))

enum {
	COUNT = 20000,
	ROUNDS = 8,
};

static uint32_t numbers[COUNT];

static NOINLINE void shuffle(uint32_t seed)
{
	for (size_t i = 0; i < COUNT; i++) {
		seed = seed * 1664525 + 1013904223;
		numbers[i] = seed >> 2;
	}
}

static NOINLINE void insertion_sort(void)
{
	for (size_t i = 1; i < COUNT; i++) {
		const uint32_t number = numbers[i];
		size_t place = i;

		for (; place > 0 && numbers[place - 1] > number; place--)
			numbers[place] = numbers[place - 1];
		numbers[place] = number;
	}
}

static NOINLINE bool is_prime(uint32_t number)
{
	for (uint32_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return false;
	return number > 1;
}

static NOINLINE size_t count_primes(void)
{
	size_t primes = 0;

	for (size_t i = 0; i < COUNT; i++)
		primes += is_prime(numbers[i]);
	return primes;
}

int main(void)
{
	size_t primes = 0;

	for (uint32_t round = 0; round < ROUNDS; round++) {
		shuffle(round);
		insertion_sort();
		primes += count_primes();
	}
	printf("%zu primes among %d numbers\n", primes, COUNT * ROUNDS);
	return 0;
}
