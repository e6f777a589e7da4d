/* The profiles that show one moment, at each snapshot, and the two that cost the service enough to be taken once. */
#include "base/units.h"
#include "sources/http/fetch.h"
#include "sources/source.h"

enum { RETRIES = 2 };
enum { GOROUTINE, HEAP, MUTEX, BLOCK, DUMP, LEAK, ROW_COUNT };

struct profiles {
    struct fetch fetches[ROW_COUNT];
    bool dump_decided;
    uint64_t last_heap;
    unsigned fresh_heaps; /* those known to be from a collection during the run */
    bool forcing;
};

static void on_goroutines(struct fetch *fetch);
static void on_heap(struct fetch *fetch);

static const struct {
    enum capture capture;
    const char *endpoint, *file, *when;
    void (*done)(struct fetch *fetch);
} rows[ROW_COUNT] = {
    [GOROUTINE] = {CAPTURE_GOROUTINE, "goroutine", "goroutine.prof", "at each snapshot", on_goroutines},
    [HEAP] = {CAPTURE_HEAP, "heap", "heap.prof", "at each snapshot", on_heap},
    [MUTEX] = {CAPTURE_MUTEX, "mutex", "mutex.prof", "at each snapshot", NULL},
    [BLOCK] = {CAPTURE_BLOCK, "block", "block.prof", "at each snapshot", NULL},
    [DUMP] = {CAPTURE_DUMP, "goroutine?debug=2", "goroutine.txt", "once, unless there are too many goroutines", NULL},
    [LEAK] = {CAPTURE_GOROUTINE_LEAK, "goroutineleak", "goroutineleak.prof", "once; it forces a GC", NULL},
};

static void profiles_describe(const struct target *target, struct plan *plan) {
    bool may_force = !target->run->options->no_gc;
    for (size_t row = 0; row < ROW_COUNT; row++) {
        if (!fetch_is_offered(target, rows[row].capture) || (row == LEAK && !may_force))
            continue;
        AUTO_FREE char *action = xasprintf("GET %s%s", target->service->profiles.path, rows[row].endpoint);
        AUTO_FREE char *file = xasprintf("<snapshot>/%s", rows[row].file);
        plan->add(plan, action, file, rows[row].when);
        AUTO_FREE char *forcing = xasprintf("%s?gc=1", action);
        if (row == HEAP && may_force)
            plan->add(plan, forcing, file, "up to three times, if the service does not collect by itself");
    }
}

/* A dump stops the world for a time that grows with the number of goroutines. */
static void on_goroutines(struct fetch *fetch) {
    struct profiles *profiles = fetch->owner;
    struct fetch *dump = &profiles->fetches[DUMP];
    const struct run *run = fetch->target->run;
    if (!fetch_settle(fetch) || profiles->dump_decided || dump->off || run->interrupted)
        return;
    profiles->dump_decided = true;
    if (fetch->figures.first_total <= (uint64_t)run->options->dump_limit)
        fetch_snapshot(dump, fetch->snapshot);
    else
        target_absent(fetch->target, CAPTURE_DUMP, NULL,
                      "left out, as dumping %s goroutines would pause the service for too long; --dump-limit is %s",
                      units_number((double)fetch->figures.first_total).text,
                      units_number((double)run->options->dump_limit).text);
}

/* A trend needs three observations that lie apart. They are due after a quarter of the run, at its end, and between. */
static unsigned fresh_heaps_due(const struct schedule *schedule, size_t snapshot) {
    size_t last = schedule->count - 1, first = MAX(last / 4, 1);
    return snapshot >= last ? 3 : snapshot >= (first + last) / 2 ? 2 : snapshot >= first;
}

/* A heap profile is as of the last collection. One is forced only where the service's own have fallen behind. */
static bool needs_collection(const struct profiles *profiles, const struct fetch *fetch) {
    const struct run *run = fetch->target->run;
    return profiles->fresh_heaps < fresh_heaps_due(&run->schedule, fetch->snapshot) && !run->options->no_gc &&
           !run->interrupted;
}

static void on_heap(struct fetch *fetch) {
    struct profiles *profiles = fetch->owner;
    bool forced = profiles->forcing;
    profiles->forcing = false;
    if (fetch->verdict == VERDICT_OK && fetch->served) {
        bool fresh = forced || fetch->figures.grand_total != profiles->last_heap;
        if (!fresh && needs_collection(profiles, fetch)) {
            AUTO_FREE char *path = xasprintf("%s?gc=1", fetch->path);
            target_note(fetch->target, CAPTURE_HEAP, "a garbage collection was forced for %s", fetch->file_name);
            profiles->forcing = true;
            fetch_start(fetch, path, fetch->file_name, 0);
            return;
        }
        profiles->fresh_heaps += fresh;
    }
    if (fetch_settle(fetch))
        profiles->last_heap = fetch->figures.grand_total;
}

static void *profiles_open(struct target *target) {
    if (!target->service)
        return NULL;
    struct profiles *profiles = xcalloc(1, sizeof *profiles);
    for (size_t row = 0; row < ROW_COUNT; row++) {
        struct fetch *fetch = &profiles->fetches[row];
        *fetch = fetch_of_profile(target, rows[row].capture, rows[row].done, profiles);
        if (!fetch->off)
            fetch->path = arena_printf(target->run->arena, "%s%s", target->service->profiles.path, rows[row].endpoint);
        fetch->name = rows[row].file;
        fetch->retries = row == DUMP ? 0 : RETRIES;
    }
    struct fetch *leak = &profiles->fetches[LEAK];
    leak->optional = true;
    if (!leak->off && target->run->options->no_gc) {
        leak->off = true;
        target_absent(target, CAPTURE_GOROUTINE_LEAK, NULL,
                      "left out, as it forces a collection, which --no-gc forbids");
    }
    return profiles;
}

static void profiles_snapshot(void *state, size_t snapshot) {
    struct profiles *profiles = state;
    for (size_t row = GOROUTINE; row <= BLOCK; row++)
        fetch_snapshot(&profiles->fetches[row], snapshot);
    struct fetch *leak = &profiles->fetches[LEAK];
    if (snapshot + 1 == leak->target->run->schedule.count)
        fetch_snapshot(leak, snapshot);
}

static bool profiles_busy(const void *state) {
    const struct profiles *profiles = state;
    for (size_t row = 0; row < ROW_COUNT; row++)
        if (fetch_busy(&profiles->fetches[row]))
            return true;
    return false;
}

static void profiles_close(void *state) {
    struct profiles *profiles = state;
    const struct fetch *dump = &profiles->fetches[DUMP];
    if (!dump->off && !profiles->dump_decided)
        target_absent(dump->target, CAPTURE_DUMP, NULL, "left out, as no goroutine profile showed that it is safe");
    for (size_t row = 0; row < ROW_COUNT; row++)
        fetch_close(&profiles->fetches[row]);
    free(profiles);
}

const struct source profiles_source = {.describe = profiles_describe,
                                       .open = profiles_open,
                                       .snapshot = profiles_snapshot,
                                       .busy = profiles_busy,
                                       .close = profiles_close,
                                       .can_rest = true};
