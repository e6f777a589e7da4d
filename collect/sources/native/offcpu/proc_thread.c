#include "sources/native/offcpu/proc_thread.h"

#include "sources/native/offcpu/remote_unwind.h"
#include "sources/system/procfs.h"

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
    char *stack_copy; /* of a stack */
    bool noted_refusal;

    struct interner *pids, *tids, *points;
    VEC(struct cached_process) processes;
    VEC(struct proc_thread) latest;     /* by thread */
    VEC(struct proc_thread) last_valid; /* the last sound one by place */
};

static void release(void *object) {
    struct proc_thread_reader *glancer = object;
    vec_each(process, &glancer->processes)
        if (process->space)
            address_space_free(process->space);
    vec_free(&glancer->processes);
    vec_free(&glancer->latest);
    vec_free(&glancer->last_valid);
    interner_free(glancer->pids);
    interner_free(glancer->tids);
    interner_free(glancer->points);
}

static void init_caches(struct proc_thread_reader *glancer) {
    glancer->pids = interner_new();
    glancer->tids = interner_new();
    glancer->points = interner_new();
}

struct proc_thread_reader *proc_thread_reader_new(struct arena *arena, struct target *target, enum capture capture) {
    struct native *native = native_of(target->context);
    struct proc_thread_reader *glancer = arena_one(arena, struct proc_thread_reader);
    *glancer = (struct proc_thread_reader){.target = target,
                                           .capture = capture,
                                           .native = native,
                                           .pool = native_pool(native),
                                           .kinds = wait_kind_new(arena, native_pool(native)),
                                           .stack_copy = arena_array(arena, char, STACK_BYTES)};
    init_caches(glancer);
    arena_defer(arena, release, glancer);
    return glancer;
}

void proc_thread_reader_reset(struct proc_thread_reader *glancer) {
    release(glancer);
    init_caches(glancer);
}

static struct cached_process *process_of(struct proc_thread_reader *glancer, pid_t pid) {
    return vec_at(&glancer->processes, interner_add(glancer->pids, KEY_OF(pid)));
}

/* A stack that breaks off may pass through a library or a program that was loaded since the last look. */
static void unwind(struct proc_thread_reader *glancer, pid_t pid, struct blocking_point place, struct bytes stack,
                   frame_list *out) {
    struct cached_process *process = process_of(glancer, pid);
    size_t before = out->count;
    if (process->space && (remote_unwind(process->space, (pid_t)place.tid, place.pc, place.stack_pointer, stack, out) ||
                           loop_now() - process->read_at < SECOND))
        return;
    if (process->space)
        address_space_free(process->space);
    *process = (struct cached_process){native_read_space(glancer->native, pid), loop_now(), 0};
    out->count = before;
    remote_unwind(process->space, (pid_t)place.tid, place.pc, place.stack_pointer, stack, out);
}

static struct bytes read_file(struct arena *arena, struct native_thread thread, const char *name) {
    return procfs_read(arena, "/proc/%d/task/%d/%s", (int)thread.pid, (int)thread.tid, name);
}

static int64_t read_timeslices(struct native_thread thread) {
    double turns = procfs_read_schedstat(thread.pid, thread.tid).timeslices;
    return turns > 0 && turns < 0x1p63 ? (int64_t)turns : 0;
}

/* "NUMBER ARGUMENT×6 SP PC", or "-1 SP PC" outside a system call. */
static bool parse_syscall(struct bytes line, struct proc_thread *glance, struct blocking_point *place) {
    int64_t call = 0;
    bool sound = bytes_to_int(bytes_word(&line), &call);
    for (size_t i = 0; sound && call >= 0 && i < COUNT_OF(glance->arguments); i++)
        sound = bytes_to_hex(bytes_word(&line), &glance->arguments[i]);
    glance->syscall = sound ? (long)call : -1;
    return sound && bytes_to_hex(bytes_word(&line), &place->stack_pointer) &&
           bytes_to_hex(bytes_word(&line), &place->pc);
}

static void add_kernel_frame(struct proc_thread_reader *glancer, struct bytes name, frame_list *frames) {
    if (!name.length || bytes_is(name, "0"))
        return;
    struct mapping kernel = {.file = pool_add_string(glancer->pool, bytes_of("[kernel.kallsyms]"))};
    vec_push(frames, pool_add_frame(glancer->pool, (struct frame){.function = pool_add_function(glancer->pool, name),
                                                                  .mapping = pool_add_mapping(glancer->pool, kernel)}));
}

static void classify(struct proc_thread_reader *glancer, const frame_list *frames, char state,
                     struct proc_thread *glance) {
    struct stack stack = {frames->items, frames->count};
    glance->kind = wait_kind_of(glancer->kinds, stack);
    if (glance->kind == WAIT_KIND_OTHER && state == 'D')
        glance->kind = WAIT_KIND_DISK;
    glance->stack = wait_marker_add(glancer->pool, stack, glance->kind);
}

static void note_ptrace_refusal(struct proc_thread_reader *glancer) {
    static const char text[] = "blocked threads are recorded without their stacks, which take the process's own user "
                               "and `sysctl kernel.yama.ptrace_scope=0`, or CAP_SYS_PTRACE";
    if (glancer->noted_refusal)
        return;
    glancer->noted_refusal = true;
    target_note(glancer->target, glancer->capture, "%s", text);
    target_warn(glancer->target, "%s", text);
}

/* The thread may wake while it is read. What was read is then torn, and the last sound look at the same place stands
 * in for it; with none, the thread counts as running. */
static void read_blocked_state(struct proc_thread_reader *glancer, struct arena *scratch, char state,
                               struct proc_thread *glance) {
    struct bytes line = read_file(scratch, glance->id, "syscall");
    struct blocking_point place = {.tid = (uint64_t)glance->id.tid};
    bool placed = parse_syscall(line, glance, &place);
    if (line.length && !placed)
        return;
    size_t copied = placed ? remote_read(glance->id.tid, place.stack_pointer, glancer->stack_copy, STACK_BYTES) : 0;
    struct bytes channel = read_file(scratch, glance->id, "wchan");
    struct proc_thread *sound = vec_at(&glancer->last_valid, interner_add(glancer->points, KEY_OF(place)));
    if (read_timeslices(glance->id) == glance->timeslices) {
        AUTO_FREE frame_list frames = {0};
        add_kernel_frame(glancer, channel, &frames);
        if (placed)
            unwind(glancer, glance->id.pid, place, (struct bytes){glancer->stack_copy, copied}, &frames);
        else if (read_file(scratch, glance->id, "stat").length)
            note_ptrace_refusal(glancer);
        classify(glancer, &frames, state, glance);
        *sound = *glance;
    }
    glance->kind = sound->kind;
    glance->stack = sound->stack;
    glance->blocked = sound->stack != 0;
}

bool proc_thread_read(struct proc_thread_reader *glancer, struct native_thread thread, struct proc_thread *glance) {
    AUTO(arena) scratch = arena_new();
    int64_t turns = read_timeslices(thread);
    struct proc_thread *latest = vec_at(&glancer->latest, interner_add(glancer->tids, KEY_OF(thread.tid)));
    if (!latest->blocked || !turns || turns != latest->timeslices) {
        struct procfs_task task;
        if (!procfs_read_task(thread.pid, thread.tid, &task) || task.state == 'Z' || task.state == 'X')
            return false;
        *latest = (struct proc_thread){.id = thread,
                                       .name = pool_add_string(glancer->pool, bytes_of(task.name)),
                                       .timeslices = turns,
                                       .syscall = -1};
        if (task.state != 'R')
            read_blocked_state(glancer, scratch, task.state, latest);
    }
    *glance = *latest;
    return true;
}

labels_id proc_thread_labels(struct proc_thread_reader *glancer, const struct proc_thread *glance,
                             const struct label *more, size_t count) {
    struct pool *pool = glancer->pool;
    struct cached_process *process = process_of(glancer, glance->id.pid);
    struct procfs_task task;
    if (!process->name && procfs_read_task(glance->id.pid, 0, &task))
        process->name = pool_add_string(pool, bytes_of(task.name));
    AUTO_VEC(struct label) labels = {0};
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("process")), .text = process->name});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("thread")), .text = glance->name});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("pid")), .number = glance->id.pid});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("tid")), .number = glance->id.tid});
    for (size_t i = 0; i < count; i++)
        vec_push(&labels, more[i]);
    return pool_add_labels(pool, labels.items, labels.count);
}
