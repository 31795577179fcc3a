#include "capture/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "capture/cgroup.h"
#include "capture/diagnosis.h"
#include "capture/fallback.h"
#include "records/sample.h"

struct opener {
	struct counters *counters;
	const struct scope *scope;
	struct fallbacks fallbacks;
	VECTOR(struct placement) places; /* of the counter at hand */
};

static void opener_deinit(struct opener *opener)
{
	fallbacks_deinit(&opener->fallbacks);
	vector_deinit(&opener->places);
}

static int control(const struct counters *counters, const struct descriptor *descriptor,
		   unsigned long request, uintptr_t argument)
{
	const struct kernel *kernel = counters->kernel;

	return -kernel->ioctl(kernel->context, descriptor->fd, request, argument);
}

static void close_counter(struct counter *counter)
{
	vector_for_each(descriptor, &counter->descriptors)
		close(descriptor->fd);
	counter->descriptors.count = 0;
	error_destroy(TAKE(counter->failure));
}

static bool runs_on(const struct counter *counter, int cpu)
{
	return cpu == ANY_CPU || !counter->cpus || id_set_contains(counter->cpus, (uint32_t)cpu);
}

static struct error *place_on_cpu(struct opener *opener, const struct counter *counter, int cpu)
{
	if (!runs_on(counter, cpu))
		return NULL;
	if (opener->scope->kind == SCOPE_CPUS || counter->ignores_scope)
		return vector_push(&opener->places,
				   (struct placement){ ANY_THREAD, cpu, -1, false });
	vector_for_each(thread, &opener->scope->threads)
		TRY(vector_push(&opener->places,
				(struct placement){ (int)thread->tid, cpu, -1, false }));
	return NULL;
}

static struct error *place_leader(struct opener *opener, const struct counter *counter)
{
	const struct scope *scope = opener->scope;
	const bool everywhere = counter->on_all_cpus || counter->ignores_scope;

	if (scope->kind != SCOPE_CPUS && !counter->ignores_scope && !opener->counters->per_cpu &&
	    scope_has_all_cpus(scope))
		return place_on_cpu(opener, counter, ANY_CPU);
	vector_for_each(cpu, everywhere ? &scope->online : &scope->cpus)
		TRY(place_on_cpu(opener, counter, (int)*cpu));
	return NULL;
}

static struct error *place(struct opener *opener, const struct counter *counter)
{
	const struct counter *leader = &opener->counters->items[counter->leader];

	opener->places.count = 0;
	if (leader == counter || leader->skipped)
		return place_leader(opener, counter);
	vector_for_each(led, &leader->descriptors)
		if (runs_on(counter, led->cpu))
			TRY(vector_push(&opener->places, (struct placement){ led->thread, led->cpu,
									     led->fd, false }));
	return NULL;
}

static struct error *finish_descriptor(const struct counters *counters,
				       const struct counter *counter, struct descriptor *descriptor)
{
	int code = 0;

	if (counter->attr.read_format & PERF_FORMAT_ID)
		code = control(counters, descriptor, PERF_EVENT_IOC_ID, (uintptr_t)&descriptor->id);
	if (code)
		return error_from_errno(code, "cannot learn its id");
	if (counter->filter)
		code = control(counters, descriptor, PERF_EVENT_IOC_SET_FILTER,
			       (uintptr_t)counter->filter);
	if (!code)
		return NULL;
	return error_set_hint(
		error_create("the kernel rejects the filter '%s'", counter->filter),
		"a filter tests a tracepoint's own fields, as in 'prev_pid != 0'; its "
		"format file in /sys/kernel/tracing/events lists them");
}

/* Yields -ESRCH for a thread that has ended. Only the first descriptor may weaken the attr. */
static struct error *open_descriptor(struct opener *opener, struct attempt *attempt, int *fd)
{
	struct counters *counters = opener->counters;
	const struct kernel *kernel = counters->kernel;
	struct counter *counter = attempt->counter;

	for (;;) {
		counter->attr.size = attr_smallest_size(&counter->attr);
		if (counters->watcher.show && !counter->descriptors.count)
			counters->watcher.show(counters->watcher.context, counter);
		*fd = kernel->open(kernel->context, &counter->attr, attempt->place);
		if (*fd >= 0 || *fd == -ESRCH)
			return NULL;
		attempt->code = -*fd;
		if (counter->descriptors.count)
			return diagnose_open(kernel, &counter->attr, attempt->place, attempt->code);
		TRY(fallbacks_weaken(&opener->fallbacks, counters, attempt));
	}
}

static struct error *open_everywhere(struct opener *opener, struct counter *counter)
{
	struct attempt attempt = { .counter = counter };
	AUTO_CLOSE int cgroup = -1;

	if (counter->cgroup && opener->scope->kind != SCOPE_CPUS)
		return error_set_hint(error_create("a cgroup is measured on whole CPUs"),
				      "add -a or -C");
	if (counter->cgroup)
		TRY(cgroup_open(counter->cgroup, &cgroup));
	TRY(place(opener, counter));
	TRY(vector_reserve(&counter->descriptors, opener->places.count));
	TRY(fallbacks_anticipate(&opener->fallbacks, counter));
	vector_for_each(where, &opener->places) {
		int fd = -1;

		attempt.place = *where;
		if (counter->cgroup)
			attempt.place =
				(struct placement){ cgroup, where->cpu, where->group_fd, true };
		TRY(open_descriptor(opener, &attempt, &fd));
		if (fd < 0)
			continue;
		counter->descriptors.items[counter->descriptors.count++] =
			(struct descriptor){ fd, where->cpu, where->thread, 0 };
		TRY(finish_descriptor(opener->counters, counter,
				      vector_last(&counter->descriptors)));
	}
	if (opener->places.count && !counter->descriptors.count)
		return diagnose_open(opener->counters->kernel, &counter->attr, attempt.place,
				     ESRCH);
	return NULL;
}

/* Each member takes over from the leader what it needs to stand alone. */
static void dissolve_group(struct counters *counters, uint32_t first)
{
	const struct attr leader = counters->items[first].attr;

	notice(counters->notices,
	       "the weak group of %s does not fit the PMU, so its events are opened one by one",
	       counters->items[first].name);
	for (uint32_t i = first; i < counters->count && counters->items[i].leader == first; i++) {
		struct counter *member = &counters->items[i];

		close_counter(member);
		member->leader = i;
		member->attr.read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
		member->attr.disabled = leader.disabled;
		member->attr.enable_on_exec = leader.enable_on_exec;
		if (!member->attr.sample_period) {
			member->attr.sample_period = leader.sample_period;
			member->attr.freq = leader.freq;
		}
	}
}

bool writes_trace(const struct pmu *pmu)
{
	return pmu_has_aux_area(pmu) || starts_with(pmu->name, "arm_spe");
}

/* Arm's SPE and AMD's IBS list their CPUs as an uncore PMU does, but can follow a thread. */
static bool is_uncore(const struct pmu *pmu)
{
	return pmu->is_uncore && !pmu->is_core && !writes_trace(pmu) &&
	       !starts_with(pmu->name, "ibs_");
}

struct error *counters_add_requests(struct counters *counters, const struct requests *requests)
{
	vector_for_each(item, requests) {
		const struct request *request = *item;
		struct counter counter = {
			.attr = request->attr,
			.name = request->name,
			.filter = request->filter,
			.leader = request->leader,
			.weak = request->modifiers.weak_group,
			.cpus = request->cpus.count ? &request->cpus : NULL,
			.ignores_scope = is_uncore(request->pmu),
			.precise_max = request->modifiers.most_precise,
			.skipped = request->tool != TOOL_NONE,
		};

		if (counter.precise_max)
			counter.attr.precise_ip = MIN(request->modifiers.max_precise, 3U) & 3U;
		TRY(vector_push(counters, counter));
	}
	return NULL;
}

static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

struct error *counters_open(struct counters *counters, const struct scope *scope)
{
	CLEANUP(opener_deinit)
	struct opener opener = { counters, scope, .fallbacks.prober.kernel = counters->kernel };

	raise_descriptor_limit();
	for (uint32_t next = 0; next < counters->count;) {
		struct counter *counter = &counters->items[next++];
		const struct counter *leader = &counters->items[counter->leader];
		const char *name = counter->name;
		AUTO(error) *error = counter->skipped ? NULL : open_everywhere(&opener, counter);

		if (!error)
			continue;
		if (counter != leader && leader->weak && error->code == EINVAL) {
			next = counter->leader;
			dissolve_group(counters, next);
		} else if (counter->may_fail ||
			   (counter->may_be_missing && means_unsupported(error->code))) {
			close_counter(counter);
			counter->failure = TAKE(error);
		} else {
			return error_add_context(TAKE(error), "cannot open %s", name);
		}
	}
	fallbacks_announce(&opener.fallbacks, counters);
	return NULL;
}

void counters_deinit(struct counters *counters)
{
	vector_for_each(counter, counters) {
		close_counter(counter);
		vector_deinit(&counter->descriptors);
	}
	vector_deinit(counters);
	arena_deinit(&counters->arena);
}

struct error *counter_switch(const struct counters *counters, const struct counter *counter,
			     bool on)
{
	vector_for_each(descriptor, &counter->descriptors) {
		const int code = control(counters, descriptor,
					 on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);

		if (code)
			return error_from_errno(code, "cannot %s %s", on ? "enable" : "disable",
						counter->name);
	}
	return NULL;
}

struct error *counter_read(const struct counters *counters, const struct counter *counter,
			   const struct descriptor *descriptor, struct reading *reading)
{
	uint64_t words[16 * KIB / sizeof(uint64_t)]; /* the kernel's limit for a group */
	const struct kernel *kernel = counters->kernel;
	const ssize_t size = kernel->read(kernel->context, descriptor->fd, words, sizeof(words));

	if (size < 0)
		return error_from_errno((int)-size, "cannot read %s", counter->name);

	/* A pinned event that lost its counter reads as nothing, and so as never having run. */
	struct cursor bytes = cursor_over(words, (size_t)size, false);
	const struct counter_values values =
		counter_values_decode(&bytes, counter->attr.read_format);

	*reading = (struct reading){ 0, values.time_enabled, values.time_running, 0 };
	for (size_t i = 0; i < values.count; i++) {
		const struct counter_value value = counter_values_at(&values, i);

		if (value.id == descriptor->id) {
			reading->value = value.value;
			reading->lost = value.lost;
			break;
		}
	}
	return NULL;
}
