/* Heap profiles of a command and its descendants, from a sampler that is preloaded into them. */
#include "base/units.h"
#include "core/target_processes.h"
#include "sources/launch.h"
#include "sources/native/heap/heap.h"
#include "sources/native/heap/preload_library.h"
#include "sources/native/heap/shm_reader.h"
#include "sources/native/preload/channel.h"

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
    struct interner *noted;     /* the process names that already have a note */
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
    struct heap_preload *heap = context;
    shm_reader_drain(heap->reader);
    loop_arm(heap->target->context->loop, &heap->timer, loop_now() + DRAIN_PERIOD);
}

static void prepend_to_variable(struct launch *launch, const char *name, const char *value) {
    const char *others = getenv(name);
    if (!others || !*others) {
        launch_set_variable(launch, name, value);
        return;
    }
    AUTO_FREE char *list = xasprintf("%s:%s", value, others);
    launch_set_variable(launch, name, list);
}

static struct error *set_up_preload(struct heap_preload *heap) {
    struct launch *launch = heap->target->launch;
    AUTO_FREE char *library = NULL;
    struct error *err = preload_library_install(&library);
    if (err)
        return err;
    err = shm_reader_open(native_of(heap->target->context), heap->table, &heap->reader);
    if (err)
        return err;
    AUTO_FREE char *address = shm_reader_address(heap->reader);
    launch_set_variable(launch, CHANNEL_VARIABLE, address);
    prepend_to_variable(launch, "LD_PRELOAD", library);
    prepend_to_variable(launch, "ASAN_OPTIONS",
                        "verify_asan_link_order=0"); /* or a sanitized program would refuse to start */
    return NULL;
}

static void preload_close(void *state) {
    struct heap_preload *heap = state;
    loop_disarm(heap->target->context->loop, &heap->timer);
    shm_reader_close(heap->reader);
    alloc_table_free(heap->table);
    interner_free(heap->unsampled);
    interner_free(heap->noted);
    free(heap);
}

static void *preload_open(struct target *target) {
    if (!applies(target) || !target->pid)
        return NULL;
    struct heap_preload *heap = xmalloc(sizeof *heap);
    *heap = (struct heap_preload){.target = target,
                                  .table = alloc_table_new(target, CHANNEL_PERIOD),
                                  .timer = {.fire = on_drain_timer, .context = heap},
                                  .unsampled = interner_new(),
                                  .noted = interner_new()};
    if (!target_check(target, CAPTURE_HEAP, NULL, set_up_preload(heap))) {
        preload_close(heap);
        return NULL;
    }
    on_drain_timer(heap);
    return heap;
}

static void note_unsampled(struct heap_preload *heap, const char *name) {
    uint32_t known = interner_count(heap->noted);
    if (interner_add(heap->noted, bytes_of(name)) == known)
        target_note(heap->target, CAPTURE_HEAP, "%s is not sampled: " WHY_UNSAMPLED, name);
}

/* A process that execs a program without the sampler cannot report that its old blocks are gone, so they are
 * released here. It gets a note only when two snapshots in a row find it unsampled, because the first may have come
 * just before the sampler started. */
static void find_unsampled(struct heap_preload *heap) {
    AUTO(interner) before = heap->unsampled;
    heap->unsampled = interner_new();
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(heap->target, &processes);
    vec_each(process, &processes) {
        if (!shm_reader_is_unsampled(heap->reader, process->id))
            continue;
        interner_add(heap->unsampled, KEY_OF(process->id));
        alloc_table_release_process(heap->table, process->id);
        if (interner_find(before, KEY_OF(process->id)) != INTERNER_NOT_FOUND)
            note_unsampled(heap, process->name);
    }
    heap->none_sampled = interner_count(heap->unsampled) == processes.count;
}

/* No profile is stored before the command starts or after it exits. An empty heap would distort the trend. */
static void preload_snapshot(void *state, size_t snapshot) {
    struct heap_preload *heap = state;
    shm_reader_drain(heap->reader);
    if (snapshot == 0 || !shm_reader_counts(heap->reader).programs || !alloc_table_process_is_alive(heap->target->pid))
        return;
    find_unsampled(heap);
    if (heap->none_sampled)
        return;
    alloc_table_release_ended(heap->table);
    alloc_table_store(heap->table, snapshot, "heap.prof");
    heap->stored = true;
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

/* A command that exits before its first snapshot gets one profile, of what it never freed. */
static void preload_stop(void *state) {
    struct heap_preload *heap = state;
    loop_disarm(heap->target->context->loop, &heap->timer);
    shm_reader_drain(heap->reader);
    struct shm_reader_counts counts = shm_reader_counts(heap->reader);
    if (!heap->stored && counts.programs && !heap->none_sampled)
        alloc_table_store(heap->table, 0, "heap.prof");
    else if (!heap->stored)
        target_absent(heap->target, CAPTURE_HEAP, NULL, "the command's allocations can't be sampled: " WHY_UNSAMPLED);
    report_counts(heap->target, counts);
}

const struct source heap_preload_source = {.describe = preload_describe,
                                           .open = preload_open,
                                           .snapshot = preload_snapshot,
                                           .stop = preload_stop,
                                           .close = preload_close};
