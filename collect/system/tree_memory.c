#include "system/tree_memory.h"

#include <math.h>

#include "base/interner.h"

enum { KIB = 1024 };

struct memory_usage {
    double anonymous, file, shared, swap;
};

static double bytes_in(struct bytes text, const char *name) {
    return procfs_number(procfs_line(text, name), 0) * KIB;
}

/* All zero for a zombie. */
static struct memory_usage read_rss(pid_t pid) {
    AUTO(arena) arena = arena_new();
    struct bytes status = procfs_read(arena, "/proc/%d/status", pid);
    return (struct memory_usage){fmax(0, bytes_in(status, "RssAnon")), fmax(0, bytes_in(status, "RssFile")),
                                 fmax(0, bytes_in(status, "RssShmem")), fmax(0, bytes_in(status, "VmSwap"))};
}

/* Assumes that a forked child still shares all of its parent's anonymous memory, and that the largest mapping of
 * files and of shared memory contains the others. So it is a lower bound, and exact for a single process. */
static struct memory_usage estimate(const procfs_tasks *tasks) {
    AUTO(interner) pids = interner_new();
    AUTO_VEC(struct memory_usage) rss = {0};
    vec_each(task, tasks)
        *vec_at(&rss, interner_add(pids, KEY_OF(task->id))) = read_rss(task->id);

    struct memory_usage total = {0};
    vec_each(task, tasks) {
        struct memory_usage own = *vec_at(&rss, interner_find(pids, KEY_OF(task->id)));
        struct memory_usage inherited = {0};
        uint32_t parent = interner_find(pids, KEY_OF(task->parent));
        if (task->forked_without_exec && parent != INTERNER_NOT_FOUND)
            inherited = *vec_at(&rss, parent);
        total.anonymous += fmax(0, own.anonymous - inherited.anonymous);
        total.swap += fmax(0, own.swap - inherited.swap);
        total.file = fmax(total.file, own.file);
        total.shared = fmax(total.shared, own.shared);
    }
    return total;
}

/* False unless it could be read for every process that still has memory. Pss_Anon came with Linux 5.3. */
static bool read_pss(struct blocking_call_runner *runner, const procfs_tasks *tasks, struct memory_usage *total) {
    AUTO(arena) arena = arena_new();
    struct blocking_call *calls = arena_array(arena, struct blocking_call, tasks->count);
    for (size_t i = 0; i < tasks->count; i++)
        calls[i].path = arena_printf(arena, "/proc/%d/smaps_rollup", tasks->items[i].id);
    blocking_call_run_all(runner, blocking_call_read_file, calls, tasks->count);

    *total = (struct memory_usage){0};
    for (size_t i = 0; i < tasks->count; i++) {
        struct bytes text = {calls[i].result, calls[i].length};
        if (isnan(bytes_in(text, "Pss_Anon"))) {
            if (read_rss(tasks->items[i].id).anonymous > 0)
                return false;
            continue;
        }
        total->anonymous += bytes_in(text, "Pss_Anon");
        total->file += bytes_in(text, "Pss_File");
        total->shared += bytes_in(text, "Pss_Shmem");
        total->swap += bytes_in(text, "SwapPss");
    }
    return true;
}

void tree_memory_describe(cJSON *object, struct blocking_call_runner *runner, const procfs_tasks *tasks,
                          double max_pss_bytes) {
    double rss_sum = 0, virtual_sum = 0;
    vec_each(task, tasks) {
        rss_sum += task->rss_bytes;
        virtual_sum += task->virtual_bytes;
    }

    struct memory_usage total = estimate(tasks);
    bool is_exact = tasks->count == 1;
    struct memory_usage pss;
    if (!is_exact && rss_sum <= max_pss_bytes && read_pss(runner, tasks, &pss)) {
        /* PSS leaves out the part of a page that processes outside the tree use, such as most of libc. */
        total =
            (struct memory_usage){pss.anonymous, fmax(pss.file, total.file), fmax(pss.shared, total.shared), pss.swap};
        is_exact = true;
    }
    procfs_add_number(object, "rss_bytes", total.anonymous + total.file + total.shared);
    procfs_add_number(object, "rss_anonymous_bytes", total.anonymous);
    procfs_add_number(object, "rss_file_bytes", total.file);
    procfs_add_number(object, "rss_shared_bytes", total.shared);
    procfs_add_number(object, "swap_bytes", total.swap);
    procfs_add_number(object, "virtual_bytes", virtual_sum);
    if (!is_exact)
        cJSON_AddTrueToObject(object, "memory_estimated");
}
