/* A source gathers one kind of evidence from one target. A new one is a file and a row in source.c.
 * It runs on the run's event loop, so it must not block, and it stores and reports through core/target.h. */
#pragma once

#include "core/target.h"

/* Takes one line of --dry-run: "GET /metrics", "<snapshot>/metrics.prom", "at each snapshot". */
struct dry_run_plan {
    void (*add)(struct dry_run_plan *plan, const char *action, const char *file, const char *when);
};

struct source {
    /* Says what it would do, and does none of it. */
    void (*describe)(const struct target *target, struct dry_run_plan *plan);

    /* Starts, as the run does. Returns its state, or NULL if it has nothing to do for this target. */
    void *(*open)(struct target *target);

    /* Optional. The first comes right after `open`, and the last right before `stop`, unless the run is interrupted. */
    void (*snapshot)(void *state, size_t snapshot);

    /* Optional. The time is up, or `run->interrupted`: start nothing new, and bring what is under way to an end. */
    void (*stop)(void *state);

    /* Optional, and asked only after `stop`: whether the run should still wait for it, within its grace. */
    bool (*busy)(const void *state);

    /* Keeps what can be kept, enters a failure for what is still under way, and frees the state. */
    void (*close)(void *state);

    /* It also runs while a watch waits, for any length of time: it is cheap, stores nothing but whole files, does not
     * grow, and can be closed without `stop`. */
    bool runs_while_waiting;
};

/* Each calls every source of the target. */
void source_describe_all(const struct target *target, struct dry_run_plan *plan);
void source_open_all(struct target *target);
void source_snapshot_all(struct target *target, size_t snapshot);
void source_stop_all(struct target *target);
bool source_any_busy(const struct target *target);
void source_close_all(struct target *target);

/* Drops what the run's sources have learnt and share. None may be open. */
void source_forget_all(struct run *run);
