/* Reads, at each check, what the conditions need to know of one target, by the cheapest way there is: from /proc where
 * it runs on this machine, and else from the first of its feeds that has the number. */
#pragma once

#include "run/target.h"
#include "watch/condition.h"
#include "watch/track.h"

struct meter;

/* `changed` is called when an answer has been taken in. */
struct meter *meter_new(struct target *target, const struct conditions *conditions, void (*changed)(void *context),
                        void *context);
void meter_free(struct meter *meter);

void meter_check(struct meter *meter);

/* While it is held, it forgets nothing from before a collection. */
void meter_hold(struct meter *meter, bool held);

const struct track *meter_track(const struct meter *meter, enum figure figure);
bool meter_is_up(const struct meter *meter);

/* A world with the target's metrics, which still lacks its rows. */
struct expr_world meter_world(struct meter *meter, struct arena *arena);

/* What it has never had a reading of, although it has asked everywhere and was answered. */
struct meter_gaps {
    figure_set figures;
    const char *metric;            /* the first one, or NULL */
    const struct endpoint *denied; /* a feed that was refused, or NULL */
};

/* False until that can be said. */
bool meter_find_gaps(const struct meter *meter, struct meter_gaps *gaps);

/* Appends every reading, as Prometheus text with times. */
void meter_write(const struct meter *meter, struct buffer *out);
