/* "At a glance": what the targets were doing, whatever the verdict. It reads the fact tables, and judges nothing. */
#pragma once

#include "engine/diagnosis.h"
#include "views/requests.h"
#include "views/timeline.h"

/* A function and its part of a resource. Unknown numbers are NaN. */
struct glance_site {
    const char *target, *function;
    const char *operation; /* the handler, job or loop above `function`; or NULL */
    const char *wait;      /* what it waits for; or NULL */
    double amount;         /* cores, bytes or waiters */
    double share;          /* of its target's */
};

typedef VEC(struct glance_site) glance_sites;

/* A target, or a program of a host-wide capture. Unknown numbers are NaN. */
struct glance_process {
    const char *target, *name;
    const char *role; /* or NULL */
    double pid, process_count, cores, rss, heap, goroutines, threads;
};

struct glance {
    const struct diagnosis *diagnosis;
    served_requests requests;
    glance_sites cpu, memory, waits;      /* each target's largest, largest first */
    VEC(struct glance_process) processes; /* busiest first */
    timeline_entries timeline;
};

/* It borrows the diagnosis. */
struct glance *glance_of(const struct diagnosis *diagnosis);
void glance_free(struct glance *glance);
DEFINE_AUTO(glance, glance_free)

/* Its text is untrusted. Lines with the same label follow each other. */
struct glance_line {
    const char *label, *text;
};

typedef VEC(struct glance_line) glance_lines;

/* The glance in words, with up to `max_rows` processes and events. The texts live in `arena`, and the caller frees the
 * list. */
glance_lines glance_describe(struct arena *arena, const struct glance *glance, size_t max_rows);

/* The keys of `glance` in docs/report.schema.json. */
void glance_add_json(cJSON *object, const struct glance *glance);
