/* Hashes for in-memory tables. No output may depend on their values. */
#pragma once

#include "base/compiler.h"

uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed);

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	const __uint128_t product = (__uint128_t)(a ^ UINT64_C(0x9e3779b97f4a7c15)) *
				    (b ^ UINT64_C(0xd1b54a32d192ed03));

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint64_t hash_word(uint64_t word)
{
	return hash_pair(word, 0);
}
