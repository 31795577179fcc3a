/* What a mapping record means: which object it maps, and how addresses become offsets. */
#pragma once

#include "machine/machine.h"

/* Whether it is of memory that no program file is behind. */
bool mapping_is_anonymous(const struct mmap_record *record);

FALLIBLE mapping_from_mmap(struct machine *machine, const struct mmap_record *record,
			   uint16_t cpumode, struct mapping *mapping);
FALLIBLE mapping_from_ksymbol(struct machine *machine, const struct ksymbol_record *record,
			      struct mapping *mapping);
