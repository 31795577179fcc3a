/*
 * Usage: print-requests [-e EVENTS | -M METRICS]...
 *
 * Prints a line for each request, and one for each metric with its value on made-up counts. It
 * takes SYSFS_PATH, PERF_CPUID and BRISK_VENDOR_EVENTS, and believes that every event opens.
 */
#include <stdio.h>

#include "pmu/metric_plan.h"
#include "views/attr_text.h"

static void print_notice(void *context, const char *line)
{
	fprintf(context, "%s\n", line);
}

static struct error *print_metrics(struct pmus *pmus, const char *list, struct requests *requests)
{
	AUTO(metric_plan) *plan = NULL;

	TRY(metric_plan_create(pmus, list, &(struct metric_options){ 0 }, requests, &plan));

	AUTO_FREE double *counts = calloc(requests->count + 1, sizeof(*counts));

	TRY(allocated(counts));
	vector_for_each(request, requests)
		counts[(*request)->index] = (double)((*request)->attr.config % 1009 + 1) * 1e6;
	for (size_t i = 0; i < metric_plan_count(plan); i++) {
		double value;

		if (metric_plan_evaluate(plan, i, counts, &value))
			printf("metric\t%s\t%.17g\n", metric_plan_at(plan, i)->metric->name, value);
	}
	return NULL;
}

static struct error *run(int argc, char **argv)
{
	const struct notices notices = { print_notice, stderr };
	const struct pmus_options options = { .sysfs = getenv("SYSFS_PATH"),
					      .cpu_id = getenv("PERF_CPUID"),
					      .vendor_folder = getenv("BRISK_VENDOR_EVENTS"),
					      .notices = &notices };
	AUTO(pmus) *pmus = NULL;
	CLEANUP(requests_deinit) struct requests requests = { 0 };
	AUTO_TEXT out = { 0 };

	TRY(pmus_create(&options, &pmus));
	for (int i = 1; i + 1 < argc; i += 2)
		TRY(strcmp(argv[i], "-M") == 0 ? print_metrics(pmus, argv[i + 1], &requests)
					       : requests_parse(&requests, pmus, argv[i + 1]));
	vector_for_each(each, &requests) {
		const struct request *request = *each;

		text_printf(&out, "event\t%s\t%u\t", request->name, request->leader);
		TRY(attr_text_add(&out, ATTR_EVLIST, &request->attr, pmus, NULL));
		text_add_char(&out, '\n');
	}
	fflush(stdout);
	return text_flush(&out, STDOUT_FILENO);
}

int main(int argc, char **argv)
{
	AUTO(error) *error = run(argc, argv);

	if (error)
		fprintf(stderr, "%s\n%s\n", error->message, error->hint ? error->hint : "");
	return error != NULL;
}
