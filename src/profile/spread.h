/* The mean of repeated measurements, and how far it can be trusted. Zeroed means none yet. */
#pragma once

#include <math.h>

#include "base/compiler.h"

struct spread {
	uint32_t count;
	double mean;
	double squares; /* of the distances from the mean */
};

/* Welford's method, which stays exact for large counts that differ little. */
static inline void spread_add(struct spread *spread, double value)
{
	const double distance = value - spread->mean;

	spread->mean += distance / ++spread->count;
	spread->squares += distance * (value - spread->mean);
}

/* The standard error of the mean. */
static inline double spread_error(const struct spread *spread)
{
	return spread->count > 1 ? sqrt(spread->squares / (spread->count - 1) / spread->count) : 0;
}

static inline double spread_percent(const struct spread *spread)
{
	return spread->mean != 0 ? 100 * spread_error(spread) / spread->mean : 0;
}
