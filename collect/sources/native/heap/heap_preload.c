/* Heap profiles of a command and its descendants, from a sampler that is preloaded into them. */
#include "base/units.h"
#include "core/target_processes.h"
#include "sources/launch.h"
#include "sources/native/heap/preload_library.h"
#include "sources/native/heap/shm_reader.h"
#include "sources/native/preload/channel.h"
#include "sources/source.h"

#define DRAIN_PERIOD (20 * MILLISECOND)

#define WHY_UNSAMPLED \
    "it is linked statically, is set-user-ID, is not built for 64-bit glibc, or was started under a seccomp filter"

struct heap_preload {
    struct target *target;
    struct alloc_table *table;
    struct shm_reader *reader;
    struct timer timer;
    bool stored;
    struct interner *unsampled; /* the pids of the processes without the sampler, at the last snapshot */
    struct interner *noted;     /* the names of those that have a note */
    bool none_sampled;
};

static bool applies(const struct target *target) {
    return target->launch && target_wants(target, CAPTURE_HEAP) && cpu_arch_host();
}

static void preload_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "preload an allocation sampler", "<snapshot>/heap.prof", "at each snapshot");
}

static void on_drain_timer(void *context) {
    struct heap_preload *sampled = context;
    shm_reader_drain(sampled->reader);
    loop_arm(sampled->target->context->loop, &sampled->timer, loop_now() + DRAIN_PERIOD);
}

static void prepend_to_variable(struct launch *launch, const char *name, const char *value) {
    const char *others = getenv(name);
    AUTO_FREE char *list = others && *others ? xasprintf("%s:%s", value, others) : xstrdup(value);
    launch_set_variable(launch, name, list);
}

static struct error *set_up_preload(struct heap_preload *sampled) {
    struct launch *launch = sampled->target->launch;
    AUTO_FREE char *library = NULL;
    struct error *err = preload_library_install(&library);
    if (err || (err = shm_reader_open(native_of(sampled->target->context), sampled->table, &sampled->reader)))
        return err;
    AUTO_FREE char *address = shm_reader_address(sampled->reader);
    launch_set_variable(launch, CHANNEL_VARIABLE, address);
    prepend_to_variable(launch, "LD_PRELOAD", library);
    prepend_to_variable(launch, "ASAN_OPTIONS",
                        "verify_asan_link_order=0"); /* or a sanitized program would refuse to start */
    return NULL;
}

static void preload_close(void *state) {
    struct heap_preload *sampled = state;
    loop_disarm(sampled->target->context->loop, &sampled->timer);
    shm_reader_close(sampled->reader);
    alloc_table_free(sampled->table);
    interner_free(sampled->unsampled);
    interner_free(sampled->noted);
    free(sampled);
}

static void *preload_open(struct target *target) {
    if (!applies(target) || !target->pid)
        return NULL;
    struct heap_preload *sampled = xmalloc(sizeof *sampled);
    *sampled = (struct heap_preload){.target = target,
                                     .table = alloc_table_new(target, CHANNEL_PERIOD),
                                     .timer = {.fire = on_drain_timer, .context = sampled},
                                     .unsampled = interner_new(),
                                     .noted = interner_new()};
    if (!target_check(target, CAPTURE_HEAP, NULL, set_up_preload(sampled))) {
        preload_close(sampled);
        return NULL;
    }
    on_drain_timer(sampled);
    return sampled;
}

static void note_unsampled(struct heap_preload *sampled, const char *name) {
    uint32_t known = interner_count(sampled->noted);
    if (interner_add(sampled->noted, bytes_of(name)) == known)
        target_note(sampled->target, CAPTURE_HEAP, "%s is not sampled: " WHY_UNSAMPLED, name);
}

/* A process that executes a program without the sampler can't say that its earlier blocks are gone. It gets a note at
 * the second snapshot that finds it so, since the first may have come just before the sampler started. */
static void find_unsampled(struct heap_preload *sampled) {
    AUTO(interner) before = sampled->unsampled;
    sampled->unsampled = interner_new();
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(sampled->target, &processes);
    vec_each(process, &processes) {
        if (!shm_reader_is_unsampled(sampled->reader, process->id))
            continue;
        interner_add(sampled->unsampled, KEY_OF(process->id));
        alloc_table_release_process(sampled->table, process->id);
        if (interner_find(before, KEY_OF(process->id)) != INTERNER_NOT_FOUND)
            note_unsampled(sampled, process->name);
    }
    sampled->none_sampled = interner_count(sampled->unsampled) == processes.count;
}

/* Before the command has begun and after it has ended, its heap is empty, which would spoil a trend. */
static void preload_snapshot(void *state, size_t snapshot) {
    struct heap_preload *sampled = state;
    shm_reader_drain(sampled->reader);
    if (snapshot == 0 || !shm_reader_counts(sampled->reader).programs ||
        !alloc_table_process_is_alive(sampled->target->pid))
        return;
    find_unsampled(sampled);
    if (sampled->none_sampled)
        return;
    alloc_table_release_ended(sampled->table);
    alloc_table_store(sampled->table, snapshot, "heap.prof");
    sampled->stored = true;
}

static void report_counts(struct target *target, struct shm_reader_counts counts) {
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
static void preload_stop(void *state) {
    struct heap_preload *sampled = state;
    loop_disarm(sampled->target->context->loop, &sampled->timer);
    shm_reader_drain(sampled->reader);
    struct shm_reader_counts counts = shm_reader_counts(sampled->reader);
    if (!sampled->stored && counts.programs && !sampled->none_sampled)
        alloc_table_store(sampled->table, 0, "heap.prof");
    else if (!sampled->stored)
        target_absent(sampled->target, CAPTURE_HEAP, NULL,
                      "the command's allocations can't be sampled: " WHY_UNSAMPLED);
    report_counts(sampled->target, counts);
}

const struct source heap_preload_source = {.describe = preload_describe,
                                           .open = preload_open,
                                           .snapshot = preload_snapshot,
                                           .stop = preload_stop,
                                           .close = preload_close};
