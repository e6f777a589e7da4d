#include "sources/system/cgroup.h"

#include <math.h>

#include "sources/system/procfs.h"

/* Version 1 writes "no limit" as the largest number of whole pages. */
#define NO_LIMIT 0x1p62

struct cgroup_location {
    int version; /* 0: not found */
    const char *path;
    char *folder;
    size_t mount_length; /* of the folder's start, above which nothing can be seen */
};

static bool list_contains(struct bytes list, const char *controller) {
    while (list.length) {
        if (bytes_is(bytes_cut(&list, ','), controller))
            return true;
    }
    return false;
}

static struct cgroup_location find_group(struct arena *arena, struct bytes membership, struct bytes mountinfo,
                                         const char *controller) {
    struct cgroup_location group = {0};
    while (membership.length && group.version != 1) {
        struct bytes path = bytes_cut(&membership, '\n');
        bytes_cut(&path, ':');
        struct bytes controllers = bytes_cut(&path, ':');
        if (!controllers.length || list_contains(controllers, controller))
            group = (struct cgroup_location){.version = controllers.length ? 1 : 2, .path = arena_copy(arena, path)};
    }
    for (struct procfs_mount mount; group.version && procfs_next_mount(arena, &mountinfo, &mount);) {
        bool fits = group.version == 2
                        ? strcmp(mount.type, "cgroup2") == 0
                        : strcmp(mount.type, "cgroup") == 0 && list_contains(bytes_of(mount.super_options), controller);
        struct bytes below = bytes_of(group.path);
        if (!fits || !bytes_consume(&below, strcmp(mount.root, "/") == 0 ? "" : mount.root) ||
            (below.length && below.data[0] != '/') || bytes_starts_with(below, "/.."))
            continue;
        group.folder = arena_printf(arena, "%s%s", mount.point, below.length > 1 ? below.data : "");
        group.mount_length = strlen(mount.point);
        return group;
    }
    return (struct cgroup_location){0};
}

static double read_number(struct arena *arena, const char *folder, const char *file) {
    return procfs_number(procfs_read(arena, "%s/%s", folder, file), 0);
}

static double cpu_limit(struct arena *arena, const char *folder, int version) {
    if (version == 1)
        return read_number(arena, folder, "cpu.cfs_quota_us") / read_number(arena, folder, "cpu.cfs_period_us");
    struct bytes text = procfs_read(arena, "%s/cpu.max", folder);
    return procfs_number(text, 0) / procfs_number(text, 1);
}

static double memory_limit(struct arena *arena, const char *folder, int version) {
    return read_number(arena, folder, version == 1 ? "memory.limit_in_bytes" : "memory.max");
}

static double task_limit(struct arena *arena, const char *folder, int version) {
    (void)version;
    return read_number(arena, folder, "pids.max");
}

/* A pod or a slice may set the limit. Moves `group` up to the tightest, whose counters are those that matter. */
static double find_tightest_limit(struct arena *arena, struct cgroup_location *group,
                                  double (*limit_of)(struct arena *, const char *, int)) {
    double least = NO_LIMIT;
    for (struct bytes folder = bytes_of(group->folder); folder.length >= group->mount_length;) {
        char *path = arena_copy(arena, folder);
        double limit = limit_of(arena, path, group->version);
        if (limit > 0 && limit < least) {
            least = limit;
            group->folder = path;
        }
        ptrdiff_t slash = bytes_find_last(folder, '/');
        if (slash < 0)
            break;
        folder.length = (size_t)slash;
    }
    return least < NO_LIMIT ? least : NAN;
}

struct cgroup_counter {
    const char *controller;
    int version;
    const char *file;
    struct procfs_field field;
};

static const struct cgroup_counter counters[] = {
    {"cpu", 2, "cpu.stat", {"cpu_s", "usage_usec", 0, 1e-6}},
    {"cpu", 2, "cpu.stat", {"periods", "nr_periods", 0, 1}},
    {"cpu", 2, "cpu.stat", {"throttled_periods", "nr_throttled", 0, 1}},
    {"cpu", 2, "cpu.stat", {"throttled_s", "throttled_usec", 0, 1e-6}},
    {"cpu", 1, "cpuacct.usage", {"cpu_s", NULL, 0, 1e-9}},
    {"cpu", 1, "cpu.stat", {"periods", "nr_periods", 0, 1}},
    {"cpu", 1, "cpu.stat", {"throttled_periods", "nr_throttled", 0, 1}},
    {"cpu", 1, "cpu.stat", {"throttled_s", "throttled_time", 0, 1e-9}},
    {"memory", 2, "memory.current", {"memory_bytes", NULL, 0, 1}},
    {"memory", 2, "memory.high", {"memory_high_bytes", NULL, 0, 1}},
    {"memory", 2, "memory.stat", {"anonymous_bytes", "anon", 0, 1}},
    {"memory", 2, "memory.stat", {"inactive_file_bytes", "inactive_file", 0, 1}},
    {"memory", 2, "memory.stat", {"active_file_bytes", "active_file", 0, 1}},
    {"memory", 2, "memory.events", {"memory_limit_hits", "max", 0, 1}},
    {"memory", 2, "memory.events", {"oom_kills", "oom_kill", 0, 1}},
    {"memory", 1, "memory.usage_in_bytes", {"memory_bytes", NULL, 0, 1}},
    {"memory", 1, "memory.stat", {"anonymous_bytes", "total_rss", 0, 1}},
    {"memory", 1, "memory.stat", {"inactive_file_bytes", "total_inactive_file", 0, 1}},
    {"memory", 1, "memory.stat", {"active_file_bytes", "total_active_file", 0, 1}},
    {"memory", 1, "memory.failcnt", {"memory_limit_hits", NULL, 0, 1}},
    {"memory", 1, "memory.oom_control", {"oom_kills", "oom_kill", 0, 1}},
    {"pids", 2, "pids.current", {"tasks", NULL, 0, 1}},
    {"pids", 1, "pids.current", {"tasks", NULL, 0, 1}},
};

static const struct cgroup_controller {
    const char *name, *limit_key;
    double (*limit_of)(struct arena *arena, const char *folder, int version);
} controllers[] = {
    {"cpu", "quota_cores", cpu_limit},
    {"memory", "memory_limit_bytes", memory_limit},
    {"pids", "task_limit", task_limit},
};

cJSON *cgroup_describe(struct arena *arena, struct bytes membership, struct bytes mountinfo) {
    cJSON *cgroup = cJSON_CreateObject();
    for (const struct cgroup_controller *each = controllers; each < controllers + COUNT_OF(controllers); each++) {
        struct cgroup_location group = find_group(arena, membership, mountinfo, each->name);
        if (!group.version)
            continue;
        if (!cgroup->child) {
            procfs_add_number(cgroup, "version", group.version);
            json_add_text(cgroup, "path", group.path);
            procfs_add_pressure(cgroup, arena, group.folder, ".pressure");
        }
        procfs_add_number(cgroup, each->limit_key, find_tightest_limit(arena, &group, each->limit_of));
        for (const struct cgroup_counter *row = counters; row < counters + COUNT_OF(counters); row++) {
            if (row->version == group.version && strcmp(row->controller, each->name) == 0)
                procfs_add_fields(cgroup, procfs_read(arena, "%s/%s", group.folder, row->file),
                                  (struct procfs_field[]){row->field, {0}});
        }
    }
    return cgroup;
}

struct cgroup_files cgroup_files_of(struct arena *arena, pid_t pid) {
    AUTO(arena) scratch = arena_new();
    struct bytes membership = procfs_read(scratch, "/proc/%d/cgroup", pid);
    struct bytes mountinfo = procfs_read(scratch, "/proc/self/mountinfo");
    struct cgroup_location memory = find_group(scratch, membership, mountinfo, "memory");
    struct cgroup_location freezer = find_group(scratch, membership, mountinfo, "freezer");
    struct cgroup_files files = {0};
    if (memory.version)
        files.oom =
            arena_printf(arena, "%s/%s", memory.folder, memory.version == 1 ? "memory.oom_control" : "memory.events");
    if (freezer.version)
        files.freezer =
            arena_printf(arena, "%s/%s", freezer.folder, freezer.version == 1 ? "freezer.state" : "cgroup.events");
    return files;
}

double cgroup_oom_kills(const struct cgroup_files *files) {
    AUTO(arena) scratch = arena_new();
    return files->oom ? procfs_number(procfs_line(procfs_read(scratch, "%s", files->oom), "oom_kill"), 0) : NAN;
}

bool cgroup_is_frozen(const struct cgroup_files *files) {
    if (!files->freezer)
        return false;
    AUTO(arena) scratch = arena_new();
    struct bytes state = procfs_read(scratch, "%s", files->freezer);
    return bytes_starts_with(state, "FROZEN") || bytes_contains(state, "frozen 1");
}
