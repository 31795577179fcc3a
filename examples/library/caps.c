/*
 * Prints how events are encoded, which PMU counts them, and what that PMU can do.
 *
 *	cc caps.c -o caps $(pkg-config --cflags --libs brisk)
 *	./caps cycles:u,cpu/event=0xc4,umask=0x20/ [SYSFS]
 */
#include <brisk/brisk.h>
#include <linux/perf_event.h>
#include <stdio.h>

static struct brisk_error *print_event(const struct brisk_event *event)
{
	struct perf_event_attr attr;
	struct brisk_error *error = brisk_event_encode(event, &attr, sizeof(attr));

	if (error)
		return error;
	printf("%s: type %u, config %#llx, on %s\n", event->name, attr.type, attr.config,
	       event->pmu->name);
	for (size_t i = 0; i < event->pmu->cap_count; i++)
		printf("\t%s = %s\n", event->pmu->caps[i].name, event->pmu->caps[i].value);
	return NULL;
}

int main(int argc, char **argv)
{
	const struct brisk_event_options options = { .size = sizeof(options),
						     .sysfs = argc > 2 ? argv[2] : NULL };
	struct brisk_events *events;
	struct brisk_error *error =
		brisk_events_parse(argc > 1 ? argv[1] : "cycles", &options, &events);

	for (size_t i = 0; !error && brisk_events_at(events, i); i++)
		error = print_event(brisk_events_at(events, i));
	brisk_events_destroy(events);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", brisk_error_message(error));
	brisk_error_destroy(error);
	return 1;
}
