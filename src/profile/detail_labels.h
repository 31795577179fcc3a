/* For sort_keys.c: the values and the labels of the keys that look at a context's detail. */
#pragma once

#include "profile/sort_keys.h"

/* Rows have the same value exactly if their labels say the same. */
#define FOR_EACH_DETAIL_KEY(DO) \
	DO(mispredict)          \
	DO(in_tx)               \
	DO(abort)               \
	DO(cycles)              \
	DO(local_weight)        \
	DO(local_ins_lat)       \
	DO(local_retire_lat)    \
	DO(mem)                 \
	DO(snoop)               \
	DO(tlb)                 \
	DO(locked)              \
	DO(blocked)             \
	DO(phys_daddr)          \
	DO(data_page_size)

#define DECLARE(key)                                          \
	uint64_t value_of_##key(const struct detail *detail); \
	sort_key_label label_##key;
FOR_EACH_DETAIL_KEY(DECLARE)
#undef DECLARE

/* Sums over the row's samples. */
sort_key_label label_weight, label_ins_lat, label_retire_lat;
sort_key_label label_history_predicted, label_history_aborts, label_history_cycles;

sort_key_label label_data_symbol, label_data_line;
