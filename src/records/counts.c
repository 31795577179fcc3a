#include "records/counts.h"

void counts_deinit(struct counts *counts)
{
	vector_deinit(&counts->events);
	vector_deinit(&counts->sites);
	vector_deinit(&counts->threads);
	id_set_deinit(&counts->cpus);
	arena_deinit(&counts->arena);
	*counts = (struct counts){ 0 };
}
