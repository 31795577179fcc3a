/*
 * The events and metrics that the CPU's maker defines. They come from the files in the folder
 * that the user names, and failing that from libpfm4. Nothing is loaded until it is asked for.
 */
#pragma once

#include "pmu/metric.h"

struct vendor;

/* The registry's own, which is null until one of the functions below has been called. */
struct vendor **pmus_vendor(struct pmus *pmus);
void vendor_destroy(struct vendor *vendor);

/* Leaves the event alone if there is none of that name. Strings belong to the registry. */
FALLIBLE vendor_find_event(struct pmus *pmus, struct pmu *pmu, struct slice name,
			   struct named_event *event);
FALLIBLE vendor_list_events(struct pmus *pmus, struct pmu *pmu, struct named_events *events);
FALLIBLE vendor_metrics(struct pmus *pmus, const struct metrics **metrics);
