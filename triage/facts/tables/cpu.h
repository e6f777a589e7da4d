/* The CPU profiles that count, which the cpu tables share. */
#pragma once

#include "facts/sites.h"

/* The row of the table `cpu`. */
struct cpu_row {
    double time, covered, windows, cores, profile_cores, counter_cores, gc_share, own_share, lost_share;
    const char *file;

    struct stack_history history; /* in the profiles' own unit */
    weighted_stacks stacks;       /* in the history's order, over all windows */
    double total;                 /* in that unit too, with the capture's own work */
    double seconds_per_unit;
};

/* NULL where there is none to judge; `missing` then says why. */
const struct cpu_row *cpu_summary(struct facts *facts, struct rows *missing);

/* What the rows of every table of CPU sites start with. */
struct cpu_site {
    struct profile_site site;
    double cores, time;
};

/* Sites whose shares are of all the CPU. `schema`'s rows start with a `struct cpu_site`. */
struct sites cpu_sites_find(struct facts *facts, const struct cpu_row *cpu, const struct site_group_key *keys,
                            enum attribution_purpose purpose, const struct schema *schema);

#define CPU_SITE_COLUMNS \
    SITE_COLUMN("share", share, TYPE_SHARE, "its share of CPU"), COLUMN(cpu_site, time, TYPE_SECONDS, "its CPU time"), \
        COLUMN(cpu_site, cores, TYPE_NUMBER, "how many cores it uses, for which a profile needs a duration")
