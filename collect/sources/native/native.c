#include "sources/native/native.h"

#include "core/target_processes.h"
#include "sources/native/process_files.h"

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

static void start(struct native *native) {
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
    start(native);
}

struct native *native_of(const struct run_context *ctx) {
    if (!native_is_used(ctx->native))
        start(ctx->native);
    return ctx->native;
}

struct pool *native_pool(const struct native *native) {
    return native->pool;
}

/* 55d0c8a00000-55d0c8a21000 r-xp 00002000 08:01 1234  /usr/bin/name */
static bool parse_region(struct pool *pool, struct bytes line, struct code_region *region) {
    struct bytes limit = bytes_word(&line), start = bytes_cut(&limit, '-');
    if (!bytes_contains(bytes_word(&line), "x") || !bytes_to_hex(start, &region->start) ||
        !bytes_to_hex(limit, &region->limit) || !bytes_to_hex(bytes_word(&line), &region->offset))
        return false;
    bytes_word(&line);
    region->inode = strtoull(bytes_word(&line).data, NULL, 10);
    region->file = pool_add_string(pool, bytes_trim(line));
    return true;
}

static void read_maps(struct native *native, struct address_space *space, const char *path) {
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open(path, &in);
    for (struct bytes line; !err && stream_line(in, &line);) {
        struct code_region region = {0};
        if (parse_region(native->pool, line, &region))
            address_space_map(space, region);
    }
}

/* A process whose first thread has ended shows its memory only through the others. */
struct address_space *native_read_space(struct native *native, pid_t pid) {
    enum { THREADS_TRIED = 2 };
    AUTO(arena) arena = arena_new();
    struct address_space *space = address_space_new(native->modules, pid);
    AUTO_DIR threads = opendir(arena_printf(arena, "/proc/%d/task", pid));
    for (int tid, i = 0; i < THREADS_TRIED && !address_space_region_count(space) && procfs_next_id(threads, &tid); i++)
        read_maps(native, space, arena_printf(arena, "/proc/%d/task/%d/maps", pid, tid));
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
    AUTO_DIR folder = opendir(path);
    for (int tid; procfs_next_id(folder, &tid);)
        vec_push(threads, (struct native_thread){pid, tid});
}

void native_list_threads(struct target *target, native_threads *threads) {
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(target, &processes);
    vec_each(process, &processes)
        add_threads(process->id, threads);
}
