/* Heap profiles of a command and its descendants, from a sampler that is preloaded into them. */
#include "base/units.h"
#include "run/launch.h"
#include "sources/native/heap_inbox.h"
#include "sources/native/heap_library.h"
#include "sources/native/preload/channel.h"
#include "sources/source.h"
#include "sources/target_processes.h"

#define DRAIN_PERIOD (20 * MILLISECOND)

#define WHY_UNSAMPLED \
    "it is linked statically, is set-user-ID, is not built for 64-bit glibc, or was started under a seccomp filter"

struct sampled {
    struct target *target;
    struct ledger *ledger;
    struct heap_inbox *inbox;
    struct timer timer;
    bool stored;
    struct interner *unsampled; /* the pids of the processes without the sampler, at the last snapshot */
    struct interner *noted;     /* the names of those that have a note */
    bool none_sampled;
};

static bool applies(const struct target *target) {
    return target->launch && target_wants(target, CAPTURE_HEAP) && processor_here();
}

static void sampled_describe(const struct target *target, struct plan *plan) {
    if (applies(target))
        plan->add(plan, "preload an allocation sampler", "<snapshot>/heap.prof", "at each snapshot");
}

static void on_due(void *context) {
    struct sampled *sampled = context;
    heap_inbox_drain(sampled->inbox);
    loop_arm(sampled->target->run->loop, &sampled->timer, loop_now() + DRAIN_PERIOD);
}

static void put_first(struct launch *launch, const char *name, const char *value) {
    const char *others = getenv(name);
    AUTO_FREE char *list = others && *others ? xasprintf("%s:%s", value, others) : xstrdup(value);
    launch_set_variable(launch, name, list);
}

static struct error *preload(struct sampled *sampled) {
    struct launch *launch = sampled->target->launch;
    AUTO_FREE char *library = NULL;
    struct error *err = heap_library_install(&library);
    if (err || (err = heap_inbox_open(native_of(sampled->target->run), sampled->ledger, &sampled->inbox)))
        return err;
    AUTO_FREE char *address = heap_inbox_address(sampled->inbox);
    launch_set_variable(launch, CHANNEL_VARIABLE, address);
    put_first(launch, "LD_PRELOAD", library);
    put_first(launch, "ASAN_OPTIONS", "verify_asan_link_order=0"); /* or a sanitized program would refuse to start */
    return NULL;
}

static void sampled_close(void *state) {
    struct sampled *sampled = state;
    loop_disarm(sampled->target->run->loop, &sampled->timer);
    heap_inbox_close(sampled->inbox);
    ledger_free(sampled->ledger);
    interner_free(sampled->unsampled);
    interner_free(sampled->noted);
    free(sampled);
}

static void *sampled_open(struct target *target) {
    if (!applies(target) || !target->pid)
        return NULL;
    struct sampled *sampled = xmalloc(sizeof *sampled);
    *sampled = (struct sampled){.target = target,
                                .ledger = ledger_new(target, CHANNEL_PERIOD),
                                .timer = {.fire = on_due, .context = sampled},
                                .unsampled = interner_new(),
                                .noted = interner_new()};
    if (!target_check(target, CAPTURE_HEAP, NULL, preload(sampled))) {
        sampled_close(sampled);
        return NULL;
    }
    on_due(sampled);
    return sampled;
}

static void note_unsampled(struct sampled *sampled, const char *name) {
    uint32_t known = interner_count(sampled->noted);
    if (interner_add(sampled->noted, bytes_of(name)) == known)
        target_note(sampled->target, CAPTURE_HEAP, "%s is not sampled: " WHY_UNSAMPLED, name);
}

/* A process that executes a program without the sampler can't say that its earlier blocks are gone. It gets a note at
 * the second snapshot that finds it so, since the first may have come just before the sampler started. */
static void find_unsampled(struct sampled *sampled) {
    AUTO(interner) before = sampled->unsampled;
    sampled->unsampled = interner_new();
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(sampled->target, &processes);
    vec_each(process, &processes) {
        if (!heap_inbox_is_unsampled(sampled->inbox, process->id))
            continue;
        interner_add(sampled->unsampled, KEY_OF(process->id));
        ledger_release_process(sampled->ledger, process->id);
        if (interner_find(before, KEY_OF(process->id)) != INTERNER_ABSENT)
            note_unsampled(sampled, process->name);
    }
    sampled->none_sampled = interner_count(sampled->unsampled) == processes.count;
}

/* Before the command has begun and after it has ended, its heap is empty, which would spoil a trend. */
static void sampled_snapshot(void *state, size_t snapshot) {
    struct sampled *sampled = state;
    heap_inbox_drain(sampled->inbox);
    if (snapshot == 0 || !heap_inbox_counts(sampled->inbox).programs || !ledger_is_alive(sampled->target->pid))
        return;
    find_unsampled(sampled);
    if (sampled->none_sampled)
        return;
    ledger_release_ended(sampled->ledger);
    ledger_store(sampled->ledger, snapshot, "heap.prof");
    sampled->stored = true;
}

static void give_account(struct target *target, struct heap_inbox_counts counts) {
    if (counts.own_mallocs)
        target_note(target, CAPTURE_HEAP, "a program has malloc linked into it, so only its calls of mmap are seen");
    if (counts.lost_samples)
        target_note(target, CAPTURE_HEAP,
                    "%s samples were lost, as their process had ended or the collector fell behind; sizes are too low",
                    units_number((double)counts.lost_samples).text);
    if (counts.lost_releases)
        target_fail(target, CAPTURE_HEAP, NULL,
                    "the collector fell behind and missed %s releases, so freed memory may show as in use",
                    units_number((double)counts.lost_releases).text);
}

/* A command that ends before its first snapshot gets one profile, of what it never released. */
static void sampled_stop(void *state) {
    struct sampled *sampled = state;
    loop_disarm(sampled->target->run->loop, &sampled->timer);
    heap_inbox_drain(sampled->inbox);
    struct heap_inbox_counts counts = heap_inbox_counts(sampled->inbox);
    if (!sampled->stored && counts.programs && !sampled->none_sampled)
        ledger_store(sampled->ledger, 0, "heap.prof");
    else if (!sampled->stored)
        target_absent(sampled->target, CAPTURE_HEAP, NULL,
                      "the command's allocations can't be sampled: " WHY_UNSAMPLED);
    give_account(sampled->target, counts);
}

const struct source heap_sampled_source = {.describe = sampled_describe,
                                           .open = sampled_open,
                                           .snapshot = sampled_snapshot,
                                           .stop = sampled_stop,
                                           .close = sampled_close};
