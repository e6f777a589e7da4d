#include "sources/native/glance.h"

#include "sources/native/resting.h"
#include "sources/system/procfs.h"

enum { STACK_BYTES = 64 << 10 };

struct process {
    struct space *space;
    int64_t read_at;
    string_id name;
};

struct place {
    uint64_t tid, stack_pointer, pc;
};

struct glancer {
    struct target *target;
    enum capture capture;
    struct native *native;
    struct pool *pool;
    struct wait_kinds *kinds;
    char *copy; /* of a stack */
    bool told;

    struct interner *pids, *tids, *places;
    VEC(struct process) processes;
    VEC(struct glance) latest;   /* by thread */
    VEC(struct glance) at_place; /* the last sound one by place */
};

static void release(void *object) {
    struct glancer *glancer = object;
    vec_each(process, &glancer->processes)
        if (process->space)
            space_free(process->space);
    vec_free(&glancer->processes);
    vec_free(&glancer->latest);
    vec_free(&glancer->at_place);
    interner_free(glancer->pids);
    interner_free(glancer->tids);
    interner_free(glancer->places);
}

static void start_afresh(struct glancer *glancer) {
    glancer->pids = interner_new();
    glancer->tids = interner_new();
    glancer->places = interner_new();
}

struct glancer *glance_new(struct arena *arena, struct target *target, enum capture capture) {
    struct native *native = native_of(target->run);
    struct glancer *glancer = arena_one(arena, struct glancer);
    *glancer = (struct glancer){.target = target,
                                .capture = capture,
                                .native = native,
                                .pool = native_pool(native),
                                .kinds = wait_kind_new(arena, native_pool(native)),
                                .copy = arena_array(arena, char, STACK_BYTES)};
    start_afresh(glancer);
    arena_defer(arena, release, glancer);
    return glancer;
}

void glance_forget(struct glancer *glancer) {
    release(glancer);
    start_afresh(glancer);
}

static struct process *process_of(struct glancer *glancer, pid_t pid) {
    return vec_at(&glancer->processes, interner_add(glancer->pids, KEY_OF(pid)));
}

/* A stack that breaks off may pass through a library or a program that was loaded since the last look. */
static void unwind(struct glancer *glancer, pid_t pid, struct place place, struct bytes stack, frame_list *out) {
    struct process *process = process_of(glancer, pid);
    size_t before = out->count;
    if (process->space &&
        (resting_unwind(process->space, (pid_t)place.tid, place.pc, place.stack_pointer, stack, out) ||
         loop_now() - process->read_at < SECOND))
        return;
    if (process->space)
        space_free(process->space);
    *process = (struct process){native_read_space(glancer->native, pid), loop_now(), 0};
    out->count = before;
    resting_unwind(process->space, (pid_t)place.tid, place.pc, place.stack_pointer, stack, out);
}

static struct bytes read_file(struct arena *arena, struct native_thread thread, const char *name) {
    return procfs_read(arena, "/proc/%d/task/%d/%s", (int)thread.pid, (int)thread.tid, name);
}

static int64_t read_turns(struct native_thread thread) {
    double turns = procfs_read_schedule(thread.pid, thread.tid).turns;
    return turns > 0 && turns < 0x1p63 ? (int64_t)turns : 0;
}

/* "NUMBER ARGUMENT×6 SP PC", or "-1 SP PC" outside a system call. */
static bool parse_call(struct bytes line, struct glance *glance, struct place *place) {
    int64_t call = 0;
    bool sound = bytes_to_int(bytes_word(&line), &call);
    for (size_t i = 0; sound && call >= 0 && i < COUNT_OF(glance->arguments); i++)
        sound = bytes_to_hex(bytes_word(&line), &glance->arguments[i]);
    glance->call = sound ? (long)call : -1;
    return sound && bytes_to_hex(bytes_word(&line), &place->stack_pointer) &&
           bytes_to_hex(bytes_word(&line), &place->pc);
}

static void add_kernel_frame(struct glancer *glancer, struct bytes name, frame_list *frames) {
    if (!name.length || bytes_is(name, "0"))
        return;
    struct mapping kernel = {.file = pool_add_string(glancer->pool, bytes_of("[kernel.kallsyms]"))};
    vec_push(frames, pool_add_frame(glancer->pool, (struct frame){.function = pool_add_function(glancer->pool, name),
                                                                  .mapping = pool_add_mapping(glancer->pool, kernel)}));
}

static void classify(struct glancer *glancer, const frame_list *frames, char state, struct glance *glance) {
    struct stack stack = {frames->items, frames->count};
    glance->kind = wait_kind_of(glancer->kinds, stack);
    if (glance->kind == WAIT_KIND_OTHER && state == 'D')
        glance->kind = WAIT_KIND_DISK;
    glance->stack = wait_kind_mark(glancer->kinds, stack, glance->kind);
}

static void tell_of_refusal(struct glancer *glancer) {
    static const char text[] = "blocked threads are recorded without their stacks, which take the process's own user "
                               "and `sysctl kernel.yama.ptrace_scope=0`, or CAP_SYS_PTRACE";
    if (glancer->told)
        return;
    glancer->told = true;
    target_note(glancer->target, glancer->capture, "%s", text);
    target_warn(glancer->target, "%s", text);
}

/* The thread may wake while it is read. What was read is then torn, and the last sound look at the same place stands
 * in for it; with none, the thread counts as running. */
static void look_closely(struct glancer *glancer, struct arena *scratch, char state, struct glance *glance) {
    struct bytes line = read_file(scratch, glance->thread, "syscall");
    struct place place = {.tid = (uint64_t)glance->thread.tid};
    bool placed = parse_call(line, glance, &place);
    if (line.length && !placed)
        return;
    size_t copied = placed ? resting_read(glance->thread.tid, place.stack_pointer, glancer->copy, STACK_BYTES) : 0;
    struct bytes channel = read_file(scratch, glance->thread, "wchan");
    struct glance *sound = vec_at(&glancer->at_place, interner_add(glancer->places, KEY_OF(place)));
    if (read_turns(glance->thread) == glance->turns) {
        AUTO_FREE frame_list frames = {0};
        add_kernel_frame(glancer, channel, &frames);
        if (placed)
            unwind(glancer, glance->thread.pid, place, (struct bytes){glancer->copy, copied}, &frames);
        else if (read_file(scratch, glance->thread, "stat").length)
            tell_of_refusal(glancer);
        classify(glancer, &frames, state, glance);
        *sound = *glance;
    }
    glance->kind = sound->kind;
    glance->stack = sound->stack;
    glance->blocked = sound->stack != 0;
}

bool glance_at(struct glancer *glancer, struct native_thread thread, struct glance *glance) {
    AUTO(arena) scratch = arena_new();
    int64_t turns = read_turns(thread);
    struct glance *latest = vec_at(&glancer->latest, interner_add(glancer->tids, KEY_OF(thread.tid)));
    if (!latest->blocked || !turns || turns != latest->turns) {
        struct procfs_task task;
        if (!procfs_read_task(thread.pid, thread.tid, &task) || task.state == 'Z' || task.state == 'X')
            return false;
        *latest = (struct glance){
            .thread = thread, .name = pool_add_string(glancer->pool, bytes_of(task.name)), .turns = turns, .call = -1};
        if (task.state != 'R')
            look_closely(glancer, scratch, task.state, latest);
    }
    *glance = *latest;
    return true;
}

labels_id glance_labels(struct glancer *glancer, const struct glance *glance, const struct label *more, size_t count) {
    struct pool *pool = glancer->pool;
    struct process *process = process_of(glancer, glance->thread.pid);
    struct procfs_task task;
    if (!process->name && procfs_read_task(glance->thread.pid, 0, &task))
        process->name = pool_add_string(pool, bytes_of(task.name));
    AUTO_VEC(struct label) labels = {0};
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("process")), .text = process->name});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("thread")), .text = glance->name});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("pid")), .number = glance->thread.pid});
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of("tid")), .number = glance->thread.tid});
    for (size_t i = 0; i < count; i++)
        vec_push(&labels, more[i]);
    return pool_add_labels(pool, labels.items, labels.count);
}
