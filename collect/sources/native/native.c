#include "sources/native/native.h"

#include "core/target_processes.h"
#include "sources/native/process_files.h"
#include "system/proc_maps.h"

struct native {
    struct pool *pool;
    struct modules *modules;
    struct kallsyms *kernel; /* read when it is first needed */
    bool kernel_read;
};

static void release(void *context) {
    struct native *native = context;
    if (!native_is_used(native))
        return;
    kallsyms_free(native->kernel);
    modules_free(native->modules);
    pool_free(native->pool);
}

static void init(struct native *native) {
    *native = (struct native){.pool = pool_new()};
    native->modules = modules_new(native->pool, process_files_finder(native->pool));
}

struct native *native_new(struct arena *arena) {
    struct native *native = arena_one(arena, struct native);
    arena_defer(arena, release, native);
    return native;
}

bool native_is_used(const struct native *native) {
    return native->pool != NULL;
}

void native_reset(struct native *native) {
    if (!native_is_used(native))
        return;
    release(native);
    init(native);
}

struct native *native_of(const struct run_context *ctx) {
    if (!native_is_used(ctx->native))
        init(ctx->native);
    return ctx->native;
}

struct pool *native_pool(const struct native *native) {
    return native->pool;
}

static void read_maps(struct native *native, struct address_space *space, pid_t pid, pid_t tid) {
    AUTO(proc_maps) maps = proc_maps_open(pid, tid);
    for (struct proc_mapping mapping; proc_maps_next(maps, &mapping);) {
        if (!mapping.is_executable)
            continue;
        address_space_map(space, (struct code_region){.start = mapping.start,
                                                      .limit = mapping.limit,
                                                      .offset = mapping.offset,
                                                      .inode = mapping.inode,
                                                      .file = pool_add_string(native->pool, mapping.path)});
    }
}

/* Once a process's first thread has exited, its mappings show only through the other threads. */
struct address_space *native_read_space(struct native *native, pid_t pid) {
    enum { MAX_THREADS_TRIED = 2 };
    struct address_space *space = address_space_new(native->modules, pid);
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR threads = opendir(path);
    int tid = 0;
    for (int i = 0; i < MAX_THREADS_TRIED && procfs_next_id(threads, &tid); i++) {
        read_maps(native, space, pid, tid);
        if (address_space_region_count(space))
            break;
    }
    return space;
}

static struct address_space *read_space(void *native, pid_t pid) {
    return native_read_space(native, pid);
}

static string_id read_name(void *native, pid_t pid, pid_t tid) {
    AUTO(arena) arena = arena_new();
    return pool_add_string(native_pool(native), bytes_trim(procfs_read(arena, "/proc/%d/task/%d/comm", pid, tid)));
}

static const char *kernel_name(void *context, uint64_t address) {
    struct native *native = context;
    if (!native->kernel_read)
        native->kernel = kallsyms_read();
    native->kernel_read = true;
    return kallsyms_find(native->kernel, address);
}

struct perf_tasks *native_new_tasks(struct native *native) {
    return perf_tasks_new(native->modules, (struct perf_tasks_host){read_space, read_name, kernel_name, native});
}

static void add_threads(pid_t pid, native_threads *threads) {
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR directory = opendir(path);
    for (int tid; procfs_next_id(directory, &tid);)
        vec_push(threads, (struct native_thread){pid, tid});
}

void native_list_threads(struct target *target, native_threads *threads) {
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(target, &processes);
    vec_each(process, &processes)
        add_threads(process->id, threads);
}
