/*
 * The kernel takes longer to print its symbols than most reports take, so the table of the core
 * kernel is kept in the user's cache folder, once a boot. Modules come and go, and are not kept.
 *
 * An index is only ever a shortcut: one that is missing, stale, damaged, someone else's or
 * readable by others is not used, and failing to write one is no error. It gives away what
 * kptr_restrict hides, so load it only after kallsyms_check_visible().
 */
#pragma once

#include "object/kallsyms.h"

/* Fills in the core table and the anchors of an empty `kallsyms`. */
bool kallsyms_index_load(struct kallsyms *kallsyms);
/* Also removes the indexes of other boots. */
void kallsyms_index_store(const struct kallsyms *kallsyms);
