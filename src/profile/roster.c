#include "profile/roster.h"

#include <ctype.h>

enum {
	COMM_LENGTH = 15,
	MAX_CANDIDATES = 64, /* of each side, the hottest: every two of them are tried */
};

/* A module, by its short name. */
struct member {
	const char *name;
	const char *comm; /* null unless it was run as a program */
	struct build_id build_id;
	struct strings functions;	/* that were seen in samples */
	uint64_t heat;			/* samples in its code, and samples of its command */
	uint32_t first_seen, last_seen; /* in which recording */
	bool is_renamed;
};

struct candidates {
	VECTOR_MEMBERS(struct member *);
};

/* That two members are one. Stronger signs come first. */
enum sign {
	SAME_BUILD,
	SAME_FUNCTIONS,
	SAME_BUT_FOR_NUMBERS,
	BOTH_MAIN_PROGRAMS,
	SIGN_COUNT,
};

bool starts_with_copy_mark(const char *rest)
{
	static const char *const marks[] = { ".cold",	    ".constprop.", ".isra.", ".llvm.",
					     ".localalias", ".lto_priv.",  ".part.", ".__uniq." };

	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		if (!starts_with(rest, marks[i]))
			continue;

		/* In Go and Java, dots are part of ordinary names: "cache.coldStart". */
		const char next = rest[strlen(marks[i])];

		return !next || next == '.' || isdigit((unsigned char)next);
	}
	return false;
}

struct slice lasting_name(const char *name)
{
	const char *end = strstr(name, " [clone .") ?: name + strlen(name);

	for (const char *at = name + 1; at < end; at++)
		if (*at == '.' && starts_with_copy_mark(at))
			end = at;
	return (struct slice){ name, (size_t)(end - name) };
}

static const char *end_of_library_name(const char *module)
{
	for (const char *dot = module; (dot = strstr(dot, ".so")); dot++)
		if (dot[3] == '\0' || dot[3] == '.')
			return dot + 3;
	return NULL;
}

bool is_library_name(const char *module)
{
	return end_of_library_name(module) != NULL;
}

size_t length_without_version(const char *module)
{
	const char *end = end_of_library_name(module);

	return end ? (size_t)(end - module) : strlen(module);
}

static const char *first_name(const struct renamings *renamings, const char *name)
{
	vector_for_each(renaming, renamings)
		if (strcmp(renaming->name, name) == 0)
			return renaming->first_name;
	return name;
}

const char *roster_module(const struct roster *roster, const struct object *object)
{
	return object ? first_name(&roster->modules, object_short_name(object)) : "[unknown]";
}

const char *roster_comm(const struct roster *roster, const char *comm)
{
	return first_name(&roster->comms, comm);
}

static struct error *enter_object(struct roster *roster, const struct machine *machine,
				  const struct object *object, uint32_t *number)
{
	const char *name = roster_module(roster, object);

	TRY(keys_intern(&roster->names, name, strlen(name), number));
	if (*number == roster->members.count) {
		const struct member member = { .name = arena_printf(&roster->arena, "%s", name),
					       .build_id = *object_build_id(object),
					       .first_seen = roster->recordings };

		TRY(allocated(member.name));
		TRY(vector_push(&roster->members, member));
	}

	struct member *member = &roster->members.items[*number];
	const size_t comm_length = strnlen(name, COMM_LENGTH);

	member->last_seen = roster->recordings;
	if (member->comm || !strings_find(&machine->comms, name, comm_length))
		return NULL;
	return allocated(member->comm = arena_string(&roster->arena, name, comm_length));
}

/* Every program has these, so they are no sign of anything. */
static bool is_commonplace(const char *function)
{
	return strcmp(function, "main") == 0 || strcmp(function, "_start") == 0 ||
	       ends_with(function, "@plt");
}

static struct error *enter_functions(struct roster *roster, const struct profile *profile,
				     const uint32_t *numbers)
{
	vector_for_each(frame, &profile->frames) {
		const char *name = frame_name(frame), *interned;

		if (!name || frame->inlined_name || is_commonplace(name))
			continue;

		struct member *member =
			&roster->members.items[numbers[object_index(frame->at.object)]];

		TRY(strings_intern(&member->functions, name, lasting_name(name).length, &interned));
	}
	return NULL;
}

static struct error *enter_heat(struct roster *roster, const struct profile *profile,
				const uint32_t *numbers)
{
	AUTO_FREE uint64_t *by_context = calloc(profile->contexts.count + 1, sizeof(*by_context));

	TRY(allocated(by_context));
	for (size_t event = 0; event < profile->events; event++)
		vector_for_each(stack, &profile->stacks[event]) {
			const struct object *object =
				profile->frames.items[(*stack)->words[STACK_LEAF]].at.object;

			by_context[(*stack)->words[STACK_CONTEXT]] += (*stack)->cost.samples;
			if (object)
				roster->members.items[numbers[object_index(object)]].heat +=
					(*stack)->cost.samples;
		}
	vector_for_each(member, &roster->members)
		for (size_t i = 0; member->comm && i < profile->contexts.count; i++)
			if (strcmp(profile->contexts.items[i].comm, member->comm) == 0)
				member->heat += by_context[i];
	return NULL;
}

static size_t count_common_functions(const struct member *a, const struct member *b)
{
	size_t common = 0;

	vector_for_each(name, &a->functions.all)
		common += strings_find(&b->functions, *name, strlen(*name)) != NULL;
	return common;
}

static bool differ_only_in_numbers(const char *a, const char *b)
{
	static const char numeral[] = "0123456789.";

	for (;; a++, b++) {
		a += strspn(a, numeral);
		b += strspn(b, numeral);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static int compare_heat(const void *first, const void *second)
{
	const struct member *a = *(struct member *const *)first;
	const struct member *b = *(struct member *const *)second;

	return COMPARE(b->heat, a->heat) ?: strcmp(a->name, b->name);
}

/* The hottest program among the members that are new, or among those that are not. */
static bool is_main_program(const struct roster *roster, const struct member *member)
{
	vector_for_each(other, &roster->members) {
		const bool is_rival = member->first_seen == roster->recordings
					      ? other->last_seen == roster->recordings
					      : other->first_seen != roster->recordings;

		if (is_rival && other->comm && !other->is_renamed && other->heat > member->heat)
			return false;
	}
	return member->comm;
}

static bool shows_sign(const struct roster *roster, const struct member *absent,
		       const struct member *newcomer, enum sign sign)
{
	const size_t fewer = MIN(absent->functions.all.count, newcomer->functions.all.count);

	switch (sign) {
	case SAME_BUILD:
		return absent->build_id.size &&
		       build_id_equal(&absent->build_id, &newcomer->build_id);
	case SAME_FUNCTIONS:
		return fewer && 2 * count_common_functions(absent, newcomer) >= fewer;
	case SAME_BUT_FOR_NUMBERS:
		return differ_only_in_numbers(absent->name, newcomer->name);
	default:
		return is_main_program(roster, absent) && is_main_program(roster, newcomer);
	}
}

static struct error *pair(struct roster *roster, struct member *absent, struct member *newcomer,
			  const struct notices *notices)
{
	absent->last_seen = roster->recordings;
	newcomer->is_renamed = true;
	notice(notices, "taking '%s' for '%s' under another name", newcomer->name, absent->name);
	if (absent->comm && newcomer->comm && strcmp(absent->comm, newcomer->comm) != 0)
		TRY(vector_push(&roster->comms, (struct renaming){ newcomer->comm, absent->comm }));
	return vector_push(&roster->modules, (struct renaming){ newcomer->name, absent->name });
}

static struct error *find_candidates(struct roster *roster, bool wants_newcomers,
				     struct candidates *candidates)
{
	vector_for_each(member, &roster->members) {
		const bool is_wanted = wants_newcomers ? member->first_seen == roster->recordings
						       : member->last_seen != roster->recordings;

		if (is_wanted && !member->is_renamed &&
		    (member->heat || member->functions.all.count))
			TRY(vector_push(candidates, member));
	}
	vector_sort(candidates, compare_heat);
	candidates->count = MIN(candidates->count, MAX_CANDIDATES);
	return NULL;
}

static struct error *pair_newcomers(struct roster *roster, const struct notices *notices)
{
	CLEANUP(free_indirect) struct candidates absentees = { 0 }, newcomers = { 0 };

	TRY(find_candidates(roster, false, &absentees));
	TRY(find_candidates(roster, true, &newcomers));
	for (enum sign sign = 0; sign < SIGN_COUNT; sign++)
		vector_for_each(newcomer, &newcomers)
			vector_for_each(absent, &absentees)
				if (!(*newcomer)->is_renamed &&
				    (*absent)->last_seen != roster->recordings &&
				    shows_sign(roster, *absent, *newcomer, sign))
					TRY(pair(roster, *absent, *newcomer, notices));
	return NULL;
}

struct error *roster_enter(struct roster *roster, const struct profile *profile,
			   const struct notices *notices)
{
	const struct objects *objects = profile->machine->objects;
	AUTO_FREE uint32_t *numbers = calloc(objects_count(objects) + 1, sizeof(*numbers));

	TRY(allocated(numbers));
	roster->recordings++;
	for (size_t i = 0; i < objects_count(objects); i++)
		TRY(enter_object(roster, profile->machine, objects_at(objects, i), &numbers[i]));
	TRY(enter_functions(roster, profile, numbers));
	TRY(enter_heat(roster, profile, numbers));
	return pair_newcomers(roster, notices);
}

static struct error *add_if_listed(struct strings *names, const char *listed, const char *added)
{
	const char *interned;

	if (!strings_find(names, listed, strlen(listed)))
		return NULL;
	return strings_intern(names, added, strlen(added), &interned);
}

static struct error *widen(const struct renamings *renamings, struct strings *names)
{
	vector_for_each(renaming, renamings)
		TRY(add_if_listed(names, renaming->name, renaming->first_name));
	vector_for_each(renaming, renamings)
		TRY(add_if_listed(names, renaming->first_name, renaming->name));
	return NULL;
}

struct error *roster_widen(const struct roster *roster, struct filter *filter)
{
	TRY(widen(&roster->modules, &filter->dsos));
	return widen(&roster->comms, &filter->comms);
}

void roster_deinit(struct roster *roster)
{
	vector_for_each(member, &roster->members)
		strings_deinit(&member->functions);
	vector_deinit(&roster->members);
	vector_deinit(&roster->modules);
	vector_deinit(&roster->comms);
	keys_deinit(&roster->names);
	arena_deinit(&roster->arena);
}
