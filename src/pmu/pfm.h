/*
 * The core events that libpfm4 knows. The library has 41,000 relocations, which every command
 * would pay for at its start, so it is loaded on first use. Its state belongs to the process.
 *
 * This header includes none of the kernel's, because libpfm4's own copies clash with them.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

struct pfm_event {
	const char *name, *description;
	uint64_t config, config1;
};

struct pfm_events {
	VECTOR_MEMBERS(struct pfm_event);
};

struct pfm;

/*
 * `model` is one of libpfm4's names, such as "skx", or null for this CPU. Gives null if libpfm4
 * does not know the CPU, and also, with a notice, if it is not installed.
 */
FALLIBLE pfm_create(const char *model, const struct notices *notices, struct pfm **pfm);
void pfm_destroy(struct pfm *pfm);

/* "event.umask" in any letter case. The name must outlive the event. */
bool pfm_find(const struct pfm *pfm, const char *name, struct pfm_event *event);
/* Appends each event, once with each of its unit masks. */
FALLIBLE pfm_list(const struct pfm *pfm, struct arena *arena, struct pfm_events *events);
