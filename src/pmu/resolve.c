#include "pmu/resolve.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "base/suggest.h"
#include "pmu/catalog.h"
#include "pmu/tracefs.h"

#define VENDOR_HINT "; many of Intel's and Arm's need --vendor-events FOLDER"

/* The work on one event of the text. */
struct resolution {
	struct resolver *resolver;
	const struct event_syntax *syntax;
	struct requests *requests;
	size_t first;	       /* of the requests that it has made */
	struct error *refusal; /* from the first PMU that did not take the terms */
	const char *refusal_fault;
};

static bool found_any(const struct resolution *work)
{
	return work->requests->count > work->first;
}

static struct error *not_found(struct error *error)
{
	if (error != &error_no_memory)
		error->code = ENOENT;
	return error;
}

static struct request blank_request(struct pmu *pmu)
{
	return (struct request){ .attr.type = pmu->type, .pmu = pmu, .scale = 1 };
}

static struct error *warn_of_stray_bits(const struct resolution *work, struct request *request)
{
	const struct pmu_formats *formats;
	uint64_t known[CONFIG_FIELDS] = { 0 };

	if (request->attr.type != request->pmu->type)
		return NULL;
	TRY(pmu_formats(request->pmu, &formats));
	vector_for_each(format, formats)
		known[format->field] |= format->bits;
	for (uint32_t field = 0; field < CONFIG_FIELDS; field++) {
		const uint64_t stray = *attr_config_field(&request->attr, field) & ~known[field];

		if (known[field] && stray)
			notice(pmus_options(work->resolver->pmus)->notices,
			       "%s sets bits %#" PRIx64 " of %s, which PMU '%s' has no term for",
			       request->name, stray, config_field_name(field), request->pmu->name);
	}
	return NULL;
}

static struct error *set_names(const struct resolution *work, bool names_pmu,
			       struct request *request)
{
	const struct event_syntax *syntax = work->syntax;
	struct arena *arena = work->resolver->arena;
	const struct slice none = { "", 0 };
	const struct slice event = names_pmu ? none : syntax->name;
	const struct slice terms = syntax->terms.chars ? syntax->terms : none;
	const struct slice modifiers = syntax->modifiers.chars ? syntax->modifiers : none;

	if (request->terms.name)
		request->name = request->terms.name;
	else if (request->tracepoint_name)
		request->name = arena_printf(arena, "%s:%s", request->tracepoint_system,
					     request->tracepoint_name);
	else
		request->name = arena_string(arena, syntax->text.chars, syntax->text.length);
	request->qualified_name = request->name;
	if (!request->terms.name && syntax->form == FORM_NAME)
		request->qualified_name =
			arena_printf(arena, "%s/%.*s%s%.*s/%.*s", request->pmu->name,
				     SLICE_ARGS(event), event.length && terms.length ? "," : "",
				     SLICE_ARGS(terms), SLICE_ARGS(modifiers));
	return request->name && request->qualified_name ? NULL : &error_no_memory;
}

static struct error *complete(struct resolution *work, const struct named_event *event,
			      bool names_pmu, struct request *request)
{
	const struct event_syntax *syntax = work->syntax;

	work->resolver->fault = syntax->text.chars;
	TRY(terms_apply(work->resolver, event, syntax->terms, request));
	TRY(modifiers_apply(work->resolver, syntax->modifiers, request));
	TRY(set_names(work, names_pmu, request));
	request->names_pmu = names_pmu && slice_equals(syntax->name, request->pmu->name);
	if (!terms_have(&request->terms, TERM_CPU))
		vector_for_each(cpu, &request->pmu->cpus)
			TRY(id_set_add(&request->cpus, *cpu));
	if (request->attr.type == PMU_TYPE_TOOL) {
		if (!request->attr.config || request->attr.config >= TOOL_EVENT_COUNT)
			return error_create("there is no such tool event");
		request->tool = (enum tool_event)request->attr.config;
	}
	return warn_of_stray_bits(work, request);
}

/* Adds the terms and modifiers to what `start` has, and appends the result. */
static struct error *add_request(struct resolution *work, struct request start,
				 const struct named_event *event, bool names_pmu)
{
	struct requests *requests = work->requests;

	if (requests->count >= MAX_EVENTS)
		return error_create("there are more than %d events", MAX_EVENTS);

	struct request *request = arena_copy(&requests->arena, &start, sizeof(start));

	TRY(allocated(request));
	request->first_unit = request;

	struct error *error = complete(work, event, names_pmu, request);

	if (!error)
		error = vector_push(requests, request);
	if (error)
		id_set_deinit(&request->cpus);
	return error;
}

/* One of several PMUs may refuse the terms, as long as another takes them. */
static struct error *offer(struct resolution *work, struct pmu *pmu,
			   const struct named_event *event)
{
	AUTO(error) *error = add_request(work, blank_request(pmu), event, !event);

	if (error == &error_no_memory || (error && work->requests->count >= MAX_EVENTS))
		return TAKE(error);
	if (error && !work->refusal) {
		work->refusal = TAKE(error);
		work->refusal_fault = work->resolver->fault;
	}
	return NULL;
}

static struct error *offer_event(struct resolution *work, const struct pmu_list *candidates,
				 enum event_sources sources)
{
	struct resolver *resolver = work->resolver;

	vector_for_each(pmu, candidates) {
		struct named_event event;

		TRY(catalog_find(resolver->pmus, *pmu, work->syntax->name, sources, resolver->arena,
				 &event));
		if (event.name)
			TRY(offer(work, *pmu, &event));
	}
	return NULL;
}

static struct error *offer_builtin(struct resolution *work, struct builtin builtin)
{
	struct pmus *pmus = work->resolver->pmus;
	struct pmu *only;
	const struct pmu_list one = { &only, 1, 1 }, *candidates = &one;

	if (builtin.type == PERF_TYPE_SOFTWARE || builtin.type == PMU_TYPE_TOOL)
		TRY(pmus_find(pmus, builtin.type == PMU_TYPE_TOOL ? "tool" : "software", &only));
	else
		TRY(pmus_cores(pmus, &candidates));
	return offer_event(work, candidates, FROM_KERNEL);
}

static struct error *offer_to_matching_pmus(struct resolution *work)
{
	AUTO_FREE char *pattern = strndup(work->syntax->name.chars, work->syntax->name.length);
	AUTO_PMU_LIST matches = { 0 };

	TRY(allocated(pattern));
	TRY(pmus_match(work->resolver->pmus, pattern, &matches));
	vector_for_each(pmu, &matches)
		TRY(offer(work, *pmu, NULL));
	return NULL;
}

static struct error *add_raw(struct resolution *work, uint64_t config)
{
	struct attr attr = { .type = PERF_TYPE_RAW, .config = config };
	struct pmu *pmu;

	TRY(pmus_find_for_attr(work->resolver->pmus, &attr, &pmu));

	struct request request = blank_request(pmu);

	request.attr = attr;
	return add_request(work, request, NULL, false);
}

/* The system of a tracepoint that has just this name; null if none has, or tracefs is closed. */
static const char *system_of_tracepoint(const struct pmus *pmus, struct slice name,
					struct arena *arena)
{
	const char *root, *copy = arena_string(arena, name.chars, name.length);
	AUTO_TRACEPOINTS matches = { 0 };
	AUTO(error) *error = tracefs_find(pmus, &root);

	if (!error && copy)
		error = tracefs_match(root, "*", copy, arena, &matches);
	return !error && matches.count ? matches.items[0].system : NULL;
}

static struct error *unknown_name(const struct resolution *work)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	CLEANUP(free_indirect) struct named_events events = { 0 };
	const struct event_syntax *syntax = work->syntax;
	struct suggestion suggestion = { .typed = syntax->name };
	struct pmus *pmus = work->resolver->pmus;
	const struct pmu_list *all;

	TRY(pmus_all(pmus, &all));
	if (work->resolver->is_probing)
		return not_found(error_create("unknown event"));
	vector_for_each(pmu, all) {
		if (syntax->terms.chars)
			suggestion_consider(&suggestion, (*pmu)->name);
		if (pmu == all->items || (*pmu)->is_core || !pmu_same_family(pmu[-1], *pmu))
			TRY(catalog_list(pmus, *pmu, FROM_ANYWHERE, &scratch, &events));
	}
	vector_for_each(event, &events)
		suggestion_consider(&suggestion, event->name);

	struct error *error = not_found(error_create("unknown %s '%.*s'",
						     syntax->terms.chars ? "PMU or event" : "event",
						     SLICE_ARGS(syntax->name)));

	if (slice_equals(syntax->name, "cpu") && syntax->terms.chars)
		return error_set_hint(error, "name the core PMU, such as %s", all->items[0]->name);

	const char *system = system_of_tracepoint(pmus, syntax->name, &scratch);
	const bool has_pmu = !all->items[0]->is_assumed;

	if (system)
		return error_set_hint(error, "did you mean '%s:%.*s'?", system,
				      SLICE_ARGS(syntax->name));
	error = error_set_hint(error, "%s'brisk list' shows the events%s",
			       has_pmu ? "" : "this machine has no hardware PMU; ",
			       has_pmu && !pmus_options(pmus)->vendor_folder ? VENDOR_HINT : "");
	/* A near miss among the vendor's names may well be an event that libpfm4 lacks. */
	if (suggestion.best && strchr(suggestion.best, '.') && !pmus_options(pmus)->vendor_folder)
		return error_set_hint(
			error, "did you mean '%s'? If not, it may need --vendor-events FOLDER",
			suggestion.best);
	return suggestion_attach(&suggestion, "", error);
}

static struct error *resolve_name(struct resolution *work)
{
	const struct event_syntax *syntax = work->syntax;
	const struct pmu_list *all;
	struct builtin builtin;
	uint64_t config;

	if (raw_config_parse(syntax->name, &config))
		return add_raw(work, config);
	if (builtin_find(syntax->name, &builtin))
		TRY(offer_builtin(work, builtin));
	else if (syntax->terms.chars)
		TRY(offer_to_matching_pmus(work));
	for (enum event_sources sources = FROM_KERNEL; sources <= FROM_VENDOR; sources++) {
		if (found_any(work) || work->refusal)
			break;
		TRY(pmus_all(work->resolver->pmus, &all));
		TRY(offer_event(work, all, sources));
	}
	if (found_any(work))
		return NULL;
	work->resolver->fault = work->refusal ? work->refusal_fault : syntax->name.chars;
	return work->refusal ? TAKE(work->refusal) : unknown_name(work);
}

static struct error *unknown_tracepoint(const char *root, const char *system, const char *name)
{
	CLEANUP(arena_deinit) struct arena scratch = { 0 };
	AUTO_TRACEPOINTS all = { 0 };
	const char *typed = arena_printf(&scratch, "%s:%s", system, name);

	TRY(allocated(typed));
	TRY(tracefs_match(root, "*", "*", &scratch, &all));

	struct suggestion suggestion = { .typed = slice_of(typed) };

	vector_for_each(known, &all) {
		const char *candidate = arena_printf(&scratch, "%s:%s", known->system, known->name);

		TRY(allocated(candidate));
		suggestion_consider(&suggestion, candidate);
	}

	struct error *error = not_found(error_create("no tracepoint matches '%s'", typed));

	return suggestion_attach(&suggestion, "",
				 error_set_hint(error, "'brisk list tracepoint' shows them all"));
}

static struct error *add_tracepoints(struct resolution *work)
{
	const struct event_syntax *syntax = work->syntax;
	AUTO_FREE char *system = strndup(syntax->system.chars, syntax->system.length);
	AUTO_FREE char *name = strndup(syntax->name.chars, syntax->name.length);
	AUTO_TRACEPOINTS matches = { 0 };
	const char *root;
	struct pmu *pmu;

	if (!system || !name)
		return &error_no_memory;
	TRY(tracefs_find(work->resolver->pmus, &root));
	TRY(tracefs_match(root, system, name, work->resolver->arena, &matches));
	TRY(pmus_find(work->resolver->pmus, "tracepoint", &pmu));
	vector_for_each(match, &matches) {
		struct request request = blank_request(pmu);

		request.tracepoint_system = match->system;
		request.tracepoint_name = match->name;
		request.default_period = 1;
		TRY(tracefs_read_id(root, *match, &request.attr.config));
		TRY(add_request(work, request, NULL, false));
	}
	return matches.count ? NULL : unknown_tracepoint(root, system, name);
}

static struct error *resolve_tracepoint(struct resolution *work)
{
	AUTO(error) *error = add_tracepoints(work);

	if (!error || found_any(work))
		return TAKE(error);

	/* cycles:z reads as a tracepoint, but is an event with a wrong modifier. */
	const struct event_syntax as_event = { .text = work->syntax->text,
					       .name = work->syntax->system };
	struct resolver probing = *work->resolver;
	CLEANUP(requests_deinit) struct requests found = { 0 };

	probing.is_probing = true;

	AUTO(error) *no_event = resolve_event(&probing, &as_event, &found);

	return no_event || !found.count
		       ? TAKE(error)
		       : modifiers_apply(work->resolver, work->syntax->name, found.items[0]);
}

static struct error *parse_access(struct slice letters, uint32_t *access)
{
	for (size_t i = 0; i < letters.length; i++) {
		const char letter = letters.chars[i];
		const uint32_t bit = letter == 'r'   ? HW_BREAKPOINT_R
				     : letter == 'w' ? HW_BREAKPOINT_W
				     : letter == 'x' ? HW_BREAKPOINT_X
						     : 0;

		if (!bit || *access & bit)
			return error_create("the access is made of r, w and x, each at most once");
		*access |= bit;
	}
	if (!*access)
		*access = HW_BREAKPOINT_RW;
	return NULL;
}

static struct error *resolve_breakpoint(struct resolution *work)
{
	const struct event_syntax *syntax = work->syntax;
	struct resolver *resolver = work->resolver;
	struct pmu *pmu;

	TRY(pmus_find(resolver->pmus, "breakpoint", &pmu));

	struct request request = blank_request(pmu);
	struct attr *attr = &request.attr;

	TRY(blame(resolver, syntax->address,
		  error_set_hint(
			  slice_to_u64(syntax->address, 0, &attr->bp_addr),
			  "a breakpoint is mem:ADDRESS[/LENGTH][:rwx], as in mem:0x1000/8:w")));
	TRY(blame(resolver, syntax->access, parse_access(syntax->access, &attr->bp_type)));
	if (syntax->length.chars)
		TRY(blame(resolver, syntax->length,
			  slice_to_u64(syntax->length, 0, &attr->bp_len)));
	if (!attr->bp_len)
		attr->bp_len =
			attr->bp_type == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	request.default_period = 1;
	return add_request(work, request, NULL, false);
}

/* The units of one uncore PMU share a name. Where kinds of PMU differ, the name must tell. */
static struct error *relate(const struct resolution *work)
{
	struct request **made = work->requests->items + work->first;
	const size_t count = work->requests->count - work->first;
	bool mixed = false;

	for (size_t i = 1; i < count; i++) {
		if (made[i]->pmu->is_core || !pmu_same_family(made[i - 1]->pmu, made[i]->pmu))
			mixed = true;
		else
			made[i]->first_unit = made[i - 1]->first_unit;
	}
	if (count && made[0]->pmu->is_core) {
		const struct pmu_list *cores;

		TRY(pmus_cores(work->resolver->pmus, &cores));
		mixed |= cores->count > 1;
	}
	for (size_t i = 0; mixed && i < count; i++)
		made[i]->name = made[i]->qualified_name;
	return NULL;
}

struct error *resolve_event(struct resolver *resolver, const struct event_syntax *syntax,
			    struct requests *requests)
{
	struct resolution work = { resolver, syntax, requests, requests->count, NULL, NULL };

	resolver->fault = syntax->text.chars;
	if (syntax->form == FORM_TRACEPOINT)
		return resolve_tracepoint(&work);
	if (syntax->form == FORM_BREAKPOINT)
		return resolve_breakpoint(&work);

	struct error *error = resolve_name(&work);

	error_destroy(work.refusal);
	return error ? error : relate(&work);
}
