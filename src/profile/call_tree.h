/*
 * The call graph under one row. It is built from the top by sharing out the row's paths among
 * their next functions, so a branch below the threshold is never built at all.
 */
#pragma once

#include "profile/histogram.h"

struct call_node {
	const struct frame *function; /* null in the root */
	struct cost total;
	struct cost own; /* of the paths that end here */
	uint32_t parent;
	uint32_t first_child, child_count; /* those that passed the threshold, costliest first */

	/* For call_tree.c alone: the node's share of the trails. */
	uint32_t first_trail, trail_count;
	uint32_t stretch; /* how far they have all come together; the next look goes twice as far */
};

struct call_tree_query {
	bool from_callers;	 /* from the outermost function in */
	uint64_t minimum_period; /* of a node */
	double minimum_share;	 /* of what its parent's children cost */
};

/* Zeroed means empty. Building again reuses the memory. */
struct call_tree {
	VECTOR(struct call_node) nodes;	 /* the root is first */
	VECTOR(struct step_tally) steps; /* by node, in a branch history */

	VECTOR(struct trail) trails, sorted;
	VECTOR(struct limb) branches;
	VECTOR(uint32_t) branch_of_function;
};

FALLIBLE call_tree_build(struct call_tree *tree, const struct histogram *histogram,
			 const struct appearances *appearances,
			 const struct call_tree_query *query);
void call_tree_deinit(struct call_tree *tree);
