/* What the CPU tables share: the selected profiles, and their stacks with weights. */
#pragma once

#include "facts/sites.h"

/* The row of the table `cpu`. */
struct cpu_row {
    double time, covered, windows, cores, profile_cores, counter_cores, gc_share, own_share, lost_share;
    const char *file;

    struct stack_history history; /* in the profiles' own unit */
    weighted_stacks stacks;       /* in the history's order, summed over all profiles */
    double total;                 /* in the same unit, including the capture's own work */
    double seconds_per_unit;
};

/* Returns NULL if there is no CPU profile. `missing` is then the result for a table that needs one. */
const struct cpu_row *cpu_summary(struct facts *facts, struct rows *missing);

/* The first member of the row of every table of CPU sites. */
struct cpu_site {
    struct profile_site site;
    double cores, time;
};

/* Like sites_find on the CPU's history, with shares of the total CPU time. The query needs no `history` or `amount`,
 * and its rows start with a `struct cpu_site`. */
struct sites cpu_sites_find(struct facts *facts, const struct cpu_row *cpu, struct site_query query);

#define CPU_SITE_COLUMNS \
    SITE_COLUMN("share", share, TYPE_SHARE, "its share of CPU"), COLUMN(cpu_site, time, TYPE_SECONDS, "its CPU time"), \
        COLUMN(cpu_site, cores, TYPE_NUMBER, "how many cores it uses, for which a profile needs a duration")
