/* A report's "At a glance" section: what the targets were doing, whatever the verdict. It only reads the fact tables,
 * and applies no rules. */
#pragma once

#include "engine/diagnosis.h"
#include "views/bundle/requests_view.h"
#include "views/bundle/timeline.h"

/* A function and its use of one resource. Unknown numbers are NaN. */
struct overview_site {
    const char *target, *function;
    const char *operation; /* the handler, job or loop that calls `function`, or NULL */
    const char *wait;      /* what it waits for; or NULL */
    double amount;         /* cores, bytes or waiters */
    double share;          /* of its target's total */
};

typedef VEC(struct overview_site) overview_sites;

/* A target, or one program of a host-wide capture. Unknown numbers are NaN. */
struct overview_process {
    const char *target, *name;
    const char *role; /* or NULL */
    double pid, process_count, cores, rss, heap, goroutines, threads;
};

struct overview {
    const struct diagnosis *diagnosis;
    served_requests requests;
    overview_sites cpu, memory, waits;      /* the top few of each target, largest first */
    VEC(struct overview_process) processes; /* busiest first */
    timeline_entries timeline;
};

/* `diagnosis` must outlive the result. */
struct overview *overview_new(const struct diagnosis *diagnosis);
void overview_free(struct overview *overview);
DEFINE_AUTO(overview, overview_free)

/* The text is unescaped. Lines with the same label are adjacent. */
struct overview_line {
    const char *label, *text;
};

typedef VEC(struct overview_line) overview_lines;

/* Returns the overview as lines of text, with at most `max_rows` processes and as many events. The texts live in
 * `arena`, and the caller frees the list. */
overview_lines overview_describe(struct arena *arena, const struct overview *overview, size_t max_rows);

/* Adds the keys of "glance" in docs/report.schema.json. */
void overview_add_json(cJSON *object, const struct overview *overview);
