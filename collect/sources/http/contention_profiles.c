/* The mutex and block profiles, at each snapshot. */

#include "sources/http/go_cost.h"
#include "sources/http/pprof_fetch.h"

static const struct {
    enum capture capture;
    const char *endpoint, *file;
} profiles[] = {{CAPTURE_MUTEX, "mutex", "mutex.prof"}, {CAPTURE_BLOCK, "block", "block.prof"}};

static void contention_describe(const struct target *target, struct dry_run_plan *plan) {
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        pprof_fetch_describe(target, plan, profiles[i].capture, profiles[i].endpoint, profiles[i].file,
                             "at each snapshot");
}

static bool prepare(struct fetch *fetch) {
    return fetch_admit(fetch, (struct request_cost){.fixed = GO_COST_PROFILE}, PRIORITY_EXTRA);
}

static void *contention_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct fetch *fetches = xcalloc(COUNT_OF(profiles), sizeof *fetches);
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        fetches[i] = pprof_fetch_new(target, profiles[i].capture, NULL, NULL);
        pprof_fetch_set_endpoint(&fetches[i], profiles[i].endpoint, profiles[i].file);
        fetches[i].prepare = prepare;
    }
    return fetches;
}

static void contention_snapshot(void *state, size_t snapshot) {
    struct fetch *fetches = state;
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        fetch_snapshot(&fetches[i], snapshot);
}

static bool contention_busy(const void *state) {
    const struct fetch *fetches = state;
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        if (fetch_busy(&fetches[i]))
            return true;
    return false;
}

static void contention_close(void *state) {
    struct fetch *fetches = state;
    for (size_t i = 0; i < COUNT_OF(profiles); i++)
        fetch_close(&fetches[i]);
    free(fetches);
}

const struct source contention_profiles_source = {
    .describe = contention_describe,
    .open = contention_open,
    .snapshot = contention_snapshot,
    .busy = contention_busy,
    .close = contention_close,
    .runs_while_waiting = true,
};
