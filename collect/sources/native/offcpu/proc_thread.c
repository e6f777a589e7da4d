#include "sources/native/offcpu/proc_thread.h"

#include "sources/native/offcpu/remote_unwind.h"
#include "sources/native/process_files.h"
#include "system/procfs.h"

enum { STACK_BYTES = 64 << 10 };

struct cached_process {
    struct address_space *space;
    int64_t read_at;
    string_id name;
};

struct blocking_point {
    uint64_t tid, stack_pointer, pc;
};

struct proc_thread_reader {
    struct target *target;
    enum capture capture;
    struct native *native;
    struct pool *pool;
    struct wait_kinds *kinds;
    char *stack_copy;
    bool noted_refusal;

    struct interner *pids, *tids, *points;
    VEC(struct cached_process) processes;
    VEC(struct proc_thread) latest;     /* by index in `tids` */
    VEC(struct proc_thread) last_valid; /* by index in `points` */
};

static void release(void *object) {
    struct proc_thread_reader *reader = object;
    vec_each(process, &reader->processes)
        if (process->space)
            address_space_free(process->space);
    vec_free(&reader->processes);
    vec_free(&reader->latest);
    vec_free(&reader->last_valid);
    interner_free(reader->pids);
    interner_free(reader->tids);
    interner_free(reader->points);
}

static void init_caches(struct proc_thread_reader *reader) {
    reader->pids = interner_new();
    reader->tids = interner_new();
    reader->points = interner_new();
}

struct proc_thread_reader *proc_thread_reader_new(struct arena *arena, struct target *target, enum capture capture) {
    struct native *native = native_of(target->context);
    struct proc_thread_reader *reader = arena_one(arena, struct proc_thread_reader);
    *reader = (struct proc_thread_reader){.target = target,
                                          .capture = capture,
                                          .native = native,
                                          .pool = native_pool(native),
                                          .kinds = wait_kind_new(arena, native_pool(native)),
                                          .stack_copy = arena_array(arena, char, STACK_BYTES)};
    init_caches(reader);
    arena_defer(arena, release, reader);
    return reader;
}

void proc_thread_reader_reset(struct proc_thread_reader *reader) {
    release(reader);
    init_caches(reader);
}

static struct cached_process *process_of(struct proc_thread_reader *reader, pid_t pid) {
    return vec_at(&reader->processes, interner_add(reader->pids, KEY_OF(pid)));
}

/* A truncated stack may pass through code that was loaded after the mappings were read. Then they are read again, at
 * most once a second. */
static void unwind(struct proc_thread_reader *reader, pid_t pid, struct blocking_point point, struct bytes stack,
                   frame_list *out) {
    struct cached_process *process = process_of(reader, pid);
    size_t before = out->count;
    if (process->space) {
        bool is_complete = remote_unwind(process->space, (pid_t)point.tid, point.pc, point.stack_pointer, stack, out);
        if (is_complete || loop_now() - process->read_at < SECOND)
            return;
        address_space_free(process->space);
    }
    *process = (struct cached_process){.space = native_read_space(reader->native, pid), .read_at = loop_now()};
    out->count = before;
    remote_unwind(process->space, (pid_t)point.tid, point.pc, point.stack_pointer, stack, out);
}

static struct bytes read_file(struct arena *arena, struct native_thread id, const char *name) {
    return procfs_read(arena, "/proc/%d/task/%d/%s", (int)id.pid, (int)id.tid, name);
}

static int64_t read_timeslices(struct native_thread id) {
    double timeslices = procfs_read_schedstat(id.pid, id.tid).timeslices;
    if (timeslices > 0 && timeslices < 0x1p63)
        return (int64_t)timeslices;
    return 0;
}

/* "NUMBER ARGUMENT×6 SP PC", or "-1 SP PC" outside a system call. */
static bool parse_syscall(struct bytes line, struct proc_thread *thread, struct blocking_point *point) {
    int64_t number = 0;
    if (!bytes_to_int(bytes_word(&line), &number))
        return false;
    for (size_t i = 0; number >= 0 && i < COUNT_OF(thread->arguments); i++)
        if (!bytes_to_hex(bytes_word(&line), &thread->arguments[i]))
            return false;
    thread->syscall = (long)number;
    return bytes_to_hex(bytes_word(&line), &point->stack_pointer) && bytes_to_hex(bytes_word(&line), &point->pc);
}

static void add_kernel_frame(struct proc_thread_reader *reader, struct bytes name, frame_list *frames) {
    if (!name.length || bytes_is(name, "0"))
        return;
    struct mapping kernel = {.file = pool_add_string(reader->pool, bytes_of("[kernel.kallsyms]"))};
    vec_push(frames, pool_add_frame(reader->pool, (struct frame){.function = pool_add_function(reader->pool, name),
                                                                 .mapping = pool_add_mapping(reader->pool, kernel)}));
}

static void classify(struct proc_thread_reader *reader, const frame_list *frames, char state,
                     struct proc_thread *thread) {
    struct stack stack = {frames->items, frames->count};
    thread->kind = wait_kind_of(reader->kinds, stack);
    if (thread->kind == WAIT_KIND_OTHER && state == 'D')
        thread->kind = WAIT_KIND_DISK;
    thread->stack = wait_marker_add(reader->pool, stack, thread->kind);
}

static void note_ptrace_refusal(struct proc_thread_reader *reader) {
    static const char text[] = "blocked threads are recorded without their stacks, which take the process's own user "
                               "and `sysctl kernel.yama.ptrace_scope=0`, or CAP_SYS_PTRACE";
    if (reader->noted_refusal)
        return;
    reader->noted_refusal = true;
    target_note(reader->target, reader->capture, "%s", text);
    target_warn(reader->target, "%s", text);
}

/* If the thread wakes while it is read, its timeslice count changes and the data is inconsistent. Then the last
 * valid stack with this tid, SP and PC is reused. If there is none, the thread counts as running. */
static void read_blocked_state(struct proc_thread_reader *reader, struct arena *scratch, char state,
                               struct proc_thread *thread) {
    struct bytes line = read_file(scratch, thread->id, "syscall");
    struct blocking_point point = {.tid = (uint64_t)thread->id.tid};
    bool has_point = parse_syscall(line, thread, &point);
    if (line.length && !has_point)
        return;
    size_t copied = 0;
    if (has_point)
        copied = process_files_read_memory(thread->id.tid, point.stack_pointer, reader->stack_copy, STACK_BYTES);
    struct bytes wchan = read_file(scratch, thread->id, "wchan");
    struct proc_thread *last_valid = vec_at(&reader->last_valid, interner_add(reader->points, KEY_OF(point)));
    if (read_timeslices(thread->id) == thread->timeslices) {
        AUTO_FREE frame_list frames = {0};
        add_kernel_frame(reader, wchan, &frames);
        if (has_point)
            unwind(reader, thread->id.pid, point, (struct bytes){reader->stack_copy, copied}, &frames);
        else if (read_file(scratch, thread->id, "stat").length)
            note_ptrace_refusal(reader);
        classify(reader, &frames, state, thread);
        *last_valid = *thread;
    }
    thread->kind = last_valid->kind;
    thread->stack = last_valid->stack;
    thread->blocked = last_valid->stack != 0;
}

bool proc_thread_read(struct proc_thread_reader *reader, struct native_thread id, struct proc_thread *thread) {
    AUTO(arena) scratch = arena_new();
    int64_t timeslices = read_timeslices(id);
    struct proc_thread *latest = vec_at(&reader->latest, interner_add(reader->tids, KEY_OF(id.tid)));
    /* A blocked thread that has not been scheduled since is still in the same place. */
    bool is_unchanged = latest->blocked && timeslices && timeslices == latest->timeslices;
    if (!is_unchanged) {
        struct procfs_task task;
        if (!procfs_read_task(id.pid, id.tid, &task) || task.state == 'Z' || task.state == 'X')
            return false;
        *latest = (struct proc_thread){.id = id,
                                       .name = pool_add_string(reader->pool, bytes_of(task.name)),
                                       .timeslices = timeslices,
                                       .syscall = -1};
        if (task.state != 'R')
            read_blocked_state(reader, scratch, task.state, latest);
    }
    *thread = *latest;
    return true;
}

labels_id proc_thread_labels(struct proc_thread_reader *reader, const struct proc_thread *thread,
                             const struct label *extra, size_t count) {
    struct pool *pool = reader->pool;
    struct cached_process *process = process_of(reader, thread->id.pid);
    struct procfs_task task;
    if (!process->name && procfs_read_task(thread->id.pid, 0, &task))
        process->name = pool_add_string(pool, bytes_of(task.name));
    AUTO_VEC(struct label) labels = {0};
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("process")), .text = process->name});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("thread")), .text = thread->name});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("pid")), .number = thread->id.pid});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("tid")), .number = thread->id.tid});
    for (size_t i = 0; i < count; i++)
        vec_push(&labels, extra[i]);
    return pool_add_labels(pool, labels.items, labels.count);
}
