#include "capture/tracing_data.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/file.h"
#include "pmu/tracefs.h"
#include "records/encode.h"

#define MAGIC "\027\010\104tracing"
#define VERSION "0.6"
#define FTRACE "ftrace" /* the one system that has a list of its own */

enum {
	FILE_LIMIT = 64 * MIB,
};

struct packer {
	const char *root;
	struct tracepoints tracepoints; /* sorted, each once */
	struct arena arena;
	struct text out;
};

static void packer_deinit(struct packer *packer)
{
	vector_deinit(&packer->tracepoints);
	arena_deinit(&packer->arena);
	text_deinit(&packer->out);
}

static void add_string(struct text *out, const char *string)
{
	text_add_bytes(out, string, strlen(string) + 1);
}

/* Its size in `width` bytes, and then its contents. */
static struct error *add_file(struct packer *packer, size_t width, const char *name)
{
	AUTO_TEXT contents = { 0 };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", packer->root, name);
	TRY(file_load(path, FILE_LIMIT, &contents));
	text_add_bytes(&packer->out, &(uint64_t){ contents.length }, width);
	text_add_bytes(&packer->out, contents.chars, contents.length);
	return NULL;
}

static struct error *add_formats(struct packer *packer, const char *system)
{
	uint32_t count = 0;

	vector_for_each(tracepoint, &packer->tracepoints)
		count += strcmp(tracepoint->system, system) == 0;
	encode_u32(&packer->out, count);
	vector_for_each(tracepoint, &packer->tracepoints) {
		if (strcmp(tracepoint->system, system) != 0)
			continue;

		const char *name = arena_printf(&packer->arena, "events/%s/%s/format", system,
						tracepoint->name);

		TRY(allocated(name));
		TRY(add_file(packer, sizeof(uint64_t), name));
	}
	return NULL;
}

static bool starts_system(const struct packer *packer, const struct tracepoint *tracepoint)
{
	return strcmp(tracepoint->system, FTRACE) != 0 &&
	       (tracepoint == packer->tracepoints.items ||
		strcmp(tracepoint->system, tracepoint[-1].system) != 0);
}

static struct error *add_systems(struct packer *packer)
{
	uint32_t count = 0;

	vector_for_each(tracepoint, &packer->tracepoints)
		count += starts_system(packer, tracepoint);
	encode_u32(&packer->out, count);
	vector_for_each(tracepoint, &packer->tracepoints) {
		if (starts_system(packer, tracepoint)) {
			add_string(&packer->out, tracepoint->system);
			TRY(add_formats(packer, tracepoint->system));
		}
	}
	return NULL;
}

static struct error *pack(struct packer *packer)
{
	struct text *out = &packer->out;

	text_add(out, MAGIC);
	add_string(out, VERSION);
	text_add_char(out, 0); /* little-endian */
	text_add_char(out, sizeof(long));
	encode_u32(out, (uint32_t)getpagesize());
	add_string(out, "header_page");
	TRY(add_file(packer, sizeof(uint64_t), "events/header_page"));
	add_string(out, "header_event");
	TRY(add_file(packer, sizeof(uint64_t), "events/header_event"));
	TRY(add_formats(packer, FTRACE));
	TRY(add_systems(packer));
	encode_u32(out, 0); /* no kallsyms */

	/* The constant strings that some fields point to. Not everybody may read them. */
	AUTO(error) *no_strings = add_file(packer, sizeof(uint32_t), "printk_formats");

	if (no_strings)
		encode_u32(out, 0);
	encode_u64(out, 0); /* no names of threads: the side band has them */
	return text_status(out);
}

static int compare_tracepoints(const void *left, const void *right)
{
	const struct tracepoint *a = left, *b = right;
	const int order = strcmp(a->system, b->system);

	return order ? order : strcmp(a->name, b->name);
}

/* "tracepoint/config=N/" names none, so all are searched for it. */
static struct error *add_by_id(struct packer *packer, uint64_t wanted)
{
	AUTO_TRACEPOINTS all = { 0 };

	TRY(tracefs_match(packer->root, "*", "*", &packer->arena, &all));
	vector_for_each(tracepoint, &all) {
		uint64_t id = 0;
		AUTO(error) *unreadable = tracefs_read_id(packer->root, *tracepoint, &id);

		if (!unreadable && id == wanted)
			return vector_push(&packer->tracepoints, *tracepoint);
	}
	return error_create("no tracepoint has the id %" PRIu64, wanted);
}

static struct error *collect(struct packer *packer, const struct pmus *pmus,
			     const struct requests *requests)
{
	struct tracepoints *list = &packer->tracepoints;
	size_t kept = 0;

	vector_for_each(item, requests) {
		const struct request *request = *item;

		if (request->attr.type != PERF_TYPE_TRACEPOINT)
			continue;
		if (!packer->root)
			TRY(tracefs_find(pmus, &packer->root));
		TRY(request->tracepoint_name
			    ? vector_push(list, (struct tracepoint){ request->tracepoint_system,
								     request->tracepoint_name })
			    : add_by_id(packer, request->attr.config));
	}
	vector_sort(list, compare_tracepoints);
	vector_for_each(tracepoint, list)
		if (!kept || compare_tracepoints(tracepoint, &list->items[kept - 1]) != 0)
			list->items[kept++] = *tracepoint;
	list->count = kept;
	return NULL;
}

struct error *tracing_data_describe(const struct pmus *pmus, const struct requests *requests,
				    struct features *features)
{
	CLEANUP(packer_deinit) struct packer packer = { 0 };

	TRY(collect(&packer, pmus, requests));
	if (!packer.tracepoints.count)
		return NULL;
	TRY(pack(&packer));
	features->tracing_data =
		(struct slice){ arena_copy(&features->arena, packer.out.chars, packer.out.length),
				packer.out.length };
	features->present |= BIT(FEATURE_TRACING_DATA);
	return allocated(features->tracing_data.chars);
}
