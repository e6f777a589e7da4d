/* The mutex and block profiles, at each snapshot. */
#include "sources/http/fetch.h"
#include "sources/http/go_cost.h"
#include "sources/source.h"

static const struct {
    enum capture capture;
    const char *endpoint, *file;
} rows[] = {{CAPTURE_MUTEX, "mutex", "mutex.prof"}, {CAPTURE_BLOCK, "block", "block.prof"}};

static void contention_describe(const struct target *target, struct dry_run_plan *plan) {
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        fetch_describe_profile(target, plan, rows[row].capture, rows[row].endpoint, rows[row].file, "at each snapshot");
}

static bool prepare(struct fetch *fetch) {
    return fetch_admit(fetch, (struct request_cost){.fixed = GO_COST_PROFILE}, PRIORITY_EXTRA);
}

static void *contention_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct fetch *fetches = xcalloc(COUNT_OF(rows), sizeof *fetches);
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        fetches[row] = fetch_of_profile(target, rows[row].capture, NULL, NULL);
        fetch_set_endpoint(&fetches[row], rows[row].endpoint, rows[row].file);
        fetches[row].prepare = prepare;
    }
    return fetches;
}

static void contention_snapshot(void *state, size_t snapshot) {
    struct fetch *fetches = state;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        fetch_snapshot(&fetches[row], snapshot);
}

static bool contention_busy(const void *state) {
    const struct fetch *fetches = state;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        if (fetch_busy(&fetches[row]))
            return true;
    return false;
}

static void contention_close(void *state) {
    struct fetch *fetches = state;
    for (size_t row = 0; row < COUNT_OF(rows); row++)
        fetch_close(&fetches[row]);
    free(fetches);
}

const struct source contention_profiles_source = {.describe = contention_describe,
                                                  .open = contention_open,
                                                  .snapshot = contention_snapshot,
                                                  .busy = contention_busy,
                                                  .close = contention_close,
                                                  .runs_while_waiting = true};
