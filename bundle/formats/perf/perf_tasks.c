#include "formats/perf/perf_tasks.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/text.h"

/* A server may start a thread for each request. If tasks can be read from the host again, all are forgotten at this
 * count. */
enum { MAX_LIVE_TASKS = 16384 };

/* A thread. For the main thread of a process, it also has the address space. */
struct perf_task {
    string_id name;
    struct address_space *space;
};

struct perf_tasks {
    struct modules *modules;
    struct pool *pool;
    struct perf_tasks_host host;
    struct interner *ids;
    VEC(struct perf_task) all;
    size_t copied_regions; /* by forks; counted only when reading a file, where processes are never forgotten */
    mapping_id kernel;
    address_list chain;
    frame_list frames;
    VEC(struct label) labels;
};

struct perf_tasks *perf_tasks_new(struct modules *modules, struct perf_tasks_host host) {
    struct perf_tasks *tasks = xmalloc(sizeof *tasks);
    struct pool *pool = modules_pool(modules);
    *tasks = (struct perf_tasks){.modules = modules, .pool = pool, .host = host, .ids = interner_new()};
    tasks->kernel =
        pool_add_mapping(pool, (struct mapping){.file = pool_add_string(pool, bytes_of(PERF_TASKS_KERNEL))});
    return tasks;
}

void perf_tasks_reset(struct perf_tasks *tasks) {
    vec_each(task, &tasks->all)
        address_space_free(task->space);
    tasks->all.count = 0;
    interner_free(tasks->ids);
    tasks->ids = interner_new();
}

void perf_tasks_free(struct perf_tasks *tasks) {
    perf_tasks_reset(tasks);
    interner_free(tasks->ids);
    vec_free(&tasks->all);
    vec_free(&tasks->chain);
    vec_free(&tasks->frames);
    vec_free(&tasks->labels);
    free(tasks);
}

/* Valid until the next call. */
static struct perf_task *find_task(struct perf_tasks *tasks, pid_t tid) {
    return vec_at(&tasks->all, interner_add(tasks->ids, KEY_OF(tid)));
}

static string_id task_name(struct perf_tasks *tasks, pid_t pid, pid_t tid) {
    struct perf_task *task = find_task(tasks, tid);
    if (!task->name && tasks->host.read_name)
        task->name = tasks->host.read_name(tasks->host.context, pid, tid);
    return task->name;
}

/* A live process's name is read with its memory map, as it may have ended by the time of its first sample. */
static struct address_space *task_space(struct perf_tasks *tasks, pid_t pid) {
    struct perf_task *task = find_task(tasks, pid);
    if (task->space)
        return task->space;
    struct address_space *space = NULL;
    if (tasks->host.read_space)
        space = tasks->host.read_space(tasks->host.context, pid);
    else
        space = address_space_new(tasks->modules, pid);
    task->space = space;
    task_name(tasks, pid, pid);
    return space;
}

static void replace_space(struct perf_tasks *tasks, pid_t pid, struct address_space *space) {
    struct perf_task *task = find_task(tasks, pid);
    address_space_free(task->space);
    task->space = space;
}

static void handle_mapping(struct perf_tasks *tasks, const struct perf_record *record) {
    AUTO_BUFFER hex = {0};
    text_add_hex(&hex, record->build_id);
    address_space_map(task_space(tasks, record->pid),
                      (struct code_region){.start = record->start,
                                           .limit = record->start + record->length,
                                           .offset = record->offset,
                                           .inode = record->inode,
                                           .file = pool_add_string(tasks->pool, record->name),
                                           .build_id = pool_add_string(tasks->pool, buffer_bytes(&hex))});
}

static void handle_fork(struct perf_tasks *tasks, const struct perf_record *record) {
    string_id name = task_name(tasks, record->parent_pid, record->parent_tid);
    find_task(tasks, record->tid)->name = name;
    /* perf sets this flag on the forks that it synthesizes for tasks that already existed. */
    if (record->pid == record->parent_pid || record->misc & PERF_RECORD_MISC_FORK_EXEC)
        return;
    const struct address_space *parent = task_space(tasks, record->parent_pid);
    if (!tasks->host.read_space)
        tasks->copied_regions += address_space_region_count(parent);
    bool can_copy = address_space_region_count(parent) && tasks->copied_regions <= MAX_FORKED_MAPPINGS;
    replace_space(tasks, record->pid, can_copy ? address_space_copy(parent, record->pid) : NULL);
}

void perf_tasks_update(struct perf_tasks *tasks, const struct perf_record *record) {
    if (record->pid <= 0)
        return;
    if (tasks->host.read_space && tasks->all.count > MAX_LIVE_TASKS)
        perf_tasks_reset(tasks);
    if ((record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) && record->executable) {
        handle_mapping(tasks, record);
    } else if (record->type == PERF_RECORD_COMM) {
        find_task(tasks, record->tid)->name = pool_add_string(tasks->pool, record->name);
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            replace_space(tasks, record->pid, address_space_new(tasks->modules, record->pid));
    } else if (record->type == PERF_RECORD_FORK) {
        handle_fork(tasks, record);
    } else if (record->type == PERF_RECORD_EXIT && record->pid == record->tid && tasks->host.read_space) {
        replace_space(tasks, record->pid, NULL);
    }
}

/* The address is dropped, because it would reveal where the kernel is loaded. A run of unnamed frames becomes one. */
static void add_kernel_frame(struct perf_tasks *tasks, uint64_t address) {
    bool is_leaf = !tasks->frames.count;
    if (!is_leaf)
        address--; /* from the return address back into the call */
    const char *name = tasks->host.kernel_name ? tasks->host.kernel_name(tasks->host.context, address) : NULL;
    if (name) {
        struct frame frame = {.function = pool_add_function(tasks->pool, bytes_of(name)), .mapping = tasks->kernel};
        vec_push(&tasks->frames, pool_add_frame(tasks->pool, frame));
        return;
    }
    frame_id unnamed = pool_add_unnamed_frame(tasks->pool, 0, tasks->kernel);
    if (is_leaf || *vec_last(&tasks->frames) != unnamed)
        vec_push(&tasks->frames, unnamed);
}

/* Names the kernel's part of the call chain, and keeps the user's for later. */
static void split_chain(struct perf_tasks *tasks, const struct perf_record *sample) {
    unsigned mode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    uint64_t context = mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    struct bytes chain = sample->chain;
    if (!chain.length && sample->ip)
        chain = KEY_OF(sample->ip);
    for (struct cursor in = cursor_over(chain); cursor_remaining(&in);) {
        uint64_t address = cursor_little_endian(&in, sizeof address);
        if (address >= PERF_CONTEXT_MAX)
            context = address;
        else if (context == PERF_CONTEXT_KERNEL)
            add_kernel_frame(tasks, address);
        else if (context == PERF_CONTEXT_USER)
            vec_push(&tasks->chain, address);
    }
}

stack_id perf_tasks_stack(struct perf_tasks *tasks, const struct perf_record *sample, bool *truncated) {
    tasks->frames.count = 0;
    tasks->chain.count = 0;
    split_chain(tasks, sample);
    struct address_space *space = task_space(tasks, sample->pid);
    struct unwind_state thread;
    *truncated = false;
    if (perf_record_thread(sample, &thread))
        *truncated = !address_space_unwind(space, thread, &tasks->chain, &tasks->frames);
    else
        address_space_symbolize(space, tasks->chain.items, tasks->chain.count, true, &tasks->frames);
    if (!tasks->frames.count)
        vec_push(&tasks->frames, pool_add_unnamed_frame(tasks->pool, 0, 0));
    return pool_add_stack(tasks->pool, tasks->frames.items, tasks->frames.count);
}

static void add_label(struct perf_tasks *tasks, const char *key, string_id text, int64_t number) {
    if (text || number > 0)
        vec_push(&tasks->labels,
                 (struct label){.key = pool_add_string(tasks->pool, bytes_of(key)), .text = text, .number = number});
}

labels_id perf_tasks_labels(struct perf_tasks *tasks, pid_t pid, pid_t tid, bool truncated, const struct label *extra,
                            size_t count) {
    tasks->labels.count = 0;
    add_label(tasks, "process", task_name(tasks, pid, pid), 0);
    add_label(tasks, "thread", task_name(tasks, pid, tid), 0);
    add_label(tasks, "pid", 0, pid);
    add_label(tasks, "tid", 0, tid);
    add_label(tasks, LABEL_TRUNCATED, 0, truncated);
    for (size_t i = 0; i < count; i++)
        vec_push(&tasks->labels, extra[i]);
    return pool_add_labels(tasks->pool, tasks->labels.items, tasks->labels.count);
}

struct sample perf_tasks_sample(struct perf_tasks *tasks, const struct perf_record *sample) {
    bool truncated = false;
    stack_id stack = perf_tasks_stack(tasks, sample, &truncated);
    return (struct sample){stack, perf_tasks_labels(tasks, sample->pid, sample->tid, truncated, NULL, 0)};
}
