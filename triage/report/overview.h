/* "At a glance": what the targets were doing, whatever the verdict. It reads the fact tables, and judges nothing. */
#pragma once

#include "engine/diagnosis.h"
#include "views/bundle/requests_view.h"
#include "views/bundle/timeline.h"

/* A function and its part of a resource. Unknown numbers are NaN. */
struct overview_site {
    const char *target, *function;
    const char *operation; /* the handler, job or loop above `function`; or NULL */
    const char *wait;      /* what it waits for; or NULL */
    double amount;         /* cores, bytes or waiters */
    double share;          /* of its target's */
};

typedef VEC(struct overview_site) overview_sites;

/* A target, or a program of a host-wide capture. Unknown numbers are NaN. */
struct overview_process {
    const char *target, *name;
    const char *role; /* or NULL */
    double pid, process_count, cores, rss, heap, goroutines, threads;
};

struct overview {
    const struct diagnosis *diagnosis;
    served_requests requests;
    overview_sites cpu, memory, waits;      /* each target's largest, largest first */
    VEC(struct overview_process) processes; /* busiest first */
    timeline_entries timeline;
};

/* It borrows the diagnosis. */
struct overview *overview_new(const struct diagnosis *diagnosis);
void overview_free(struct overview *glance);
DEFINE_AUTO(overview, overview_free)

/* Its text is untrusted. Lines with the same label follow each other. */
struct overview_line {
    const char *label, *text;
};

typedef VEC(struct overview_line) overview_lines;

/* The glance in words, with up to `max_rows` processes and events. The texts live in `arena`, and the caller frees the
 * list. */
overview_lines overview_describe(struct arena *arena, const struct overview *glance, size_t max_rows);

/* The keys of `glance` in docs/report.schema.json. */
void overview_add_json(cJSON *object, const struct overview *glance);
