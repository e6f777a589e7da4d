#include "system/cgroup.h"

#include <math.h>

#include "system/procfs.h"

/* Version 1 writes "no limit" as the largest number of whole pages. */
#define NO_LIMIT 0x1p62

struct cgroup_location {
    int version; /* 0 if it was not found */
    const char *path;
    char *directory;
    size_t mount_length; /* of the mount point that starts `directory`; no ancestor above it is visible */
};

static bool list_contains(struct bytes list, const char *controller) {
    while (list.length) {
        if (bytes_is(bytes_cut(&list, ','), controller))
            return true;
    }
    return false;
}

/* Finds the controller's line in /proc/PID/cgroup, "ID:CONTROLLERS:PATH". A v1 line wins over the v2 line. */
static struct cgroup_location find_membership(struct arena *arena, struct bytes membership, const char *controller) {
    struct cgroup_location group = {0};
    while (membership.length) {
        struct bytes path = bytes_cut(&membership, '\n');
        bytes_cut(&path, ':');
        struct bytes controllers = bytes_cut(&path, ':');
        if (list_contains(controllers, controller))
            return (struct cgroup_location){.version = 1, .path = arena_copy(arena, path)};
        if (!controllers.length)
            group = (struct cgroup_location){.version = 2, .path = arena_copy(arena, path)};
    }
    return group;
}

static bool mount_has_controller(const struct procfs_mount *mount, int version, const char *controller) {
    if (version == 2)
        return strcmp(mount->type, "cgroup2") == 0;
    return strcmp(mount->type, "cgroup") == 0 && list_contains(bytes_of(mount->super_options), controller);
}

/* Returns the cgroup's directory, or NULL if the mount shows only another part of the hierarchy. */
static char *directory_in_mount(struct arena *arena, const struct procfs_mount *mount, const char *path) {
    struct bytes below = bytes_of(path);
    if (strcmp(mount->root, "/") != 0 && !bytes_consume(&below, mount->root))
        return NULL;
    if ((below.length && below.data[0] != '/') || bytes_starts_with(below, "/.."))
        return NULL;
    return arena_printf(arena, "%s%s", mount->point, below.length > 1 ? below.data : "");
}

static struct cgroup_location find_group(struct arena *arena, struct bytes membership, struct bytes mountinfo,
                                         const char *controller) {
    struct cgroup_location group = find_membership(arena, membership, controller);
    for (struct procfs_mount mount; group.version && procfs_next_mount(arena, &mountinfo, &mount);) {
        if (!mount_has_controller(&mount, group.version, controller))
            continue;
        group.directory = directory_in_mount(arena, &mount, group.path);
        group.mount_length = strlen(mount.point);
        if (group.directory)
            return group;
    }
    return (struct cgroup_location){0};
}

static double read_number(struct arena *arena, const char *directory, const char *file) {
    return procfs_number(procfs_read(arena, "%s/%s", directory, file), 0);
}

static double cpu_limit(struct arena *arena, const char *directory, int version) {
    if (version == 1)
        return read_number(arena, directory, "cpu.cfs_quota_us") / read_number(arena, directory, "cpu.cfs_period_us");
    struct bytes text = procfs_read(arena, "%s/cpu.max", directory);
    return procfs_number(text, 0) / procfs_number(text, 1);
}

static double memory_limit(struct arena *arena, const char *directory, int version) {
    return read_number(arena, directory, version == 1 ? "memory.limit_in_bytes" : "memory.max");
}

static double task_limit(struct arena *arena, const char *directory, int version) {
    (void)version;
    return read_number(arena, directory, "pids.max");
}

/* An ancestor, such as a pod or a slice, may set the limit. Returns the tightest limit, or NaN, and moves `group` up
 * to the cgroup that sets it, because its counters are the ones that matter. */
static double find_tightest_limit(struct arena *arena, struct cgroup_location *group,
                                  double (*limit_of)(struct arena *, const char *, int)) {
    double min_limit = NO_LIMIT;
    for (struct bytes directory = bytes_of(group->directory); directory.length >= group->mount_length;) {
        char *path = arena_copy(arena, directory);
        double limit = limit_of(arena, path, group->version);
        if (limit > 0 && limit < min_limit) {
            min_limit = limit;
            group->directory = path;
        }
        ptrdiff_t slash = bytes_find_last(directory, '/');
        if (slash < 0)
            break;
        directory.length = (size_t)slash;
    }
    return min_limit < NO_LIMIT ? min_limit : NAN;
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
    double (*limit_of)(struct arena *arena, const char *directory, int version);
} controllers[] = {
    {"cpu", "quota_cores", cpu_limit},
    {"memory", "memory_limit_bytes", memory_limit},
    {"pids", "task_limit", task_limit},
};

cJSON *cgroup_describe(struct arena *arena, struct bytes membership, struct bytes mountinfo) {
    cJSON *cgroup = cJSON_CreateObject();
    for (const struct cgroup_controller *controller = controllers; controller < controllers + COUNT_OF(controllers);
         controller++) {
        struct cgroup_location group = find_group(arena, membership, mountinfo, controller->name);
        if (!group.version)
            continue;
        if (!cgroup->child) {
            procfs_add_number(cgroup, "version", group.version);
            json_add_text(cgroup, "path", group.path);
            procfs_add_pressure(cgroup, arena, group.directory, ".pressure");
        }
        procfs_add_number(cgroup, controller->limit_key, find_tightest_limit(arena, &group, controller->limit_of));
        for (const struct cgroup_counter *row = counters; row < counters + COUNT_OF(counters); row++) {
            if (row->version != group.version || strcmp(row->controller, controller->name) != 0)
                continue;
            struct bytes text = procfs_read(arena, "%s/%s", group.directory, row->file);
            procfs_add_number(cgroup, row->field.key, procfs_field_value(text, &row->field));
        }
    }
    return cgroup;
}

/* The value that cgroup_describe gives `key`. */
static double read_counter(struct arena *arena, const struct cgroup_location *group, const char *key) {
    for (const struct cgroup_counter *row = counters; row < counters + COUNT_OF(counters); row++)
        if (row->version == group->version && strcmp(row->field.key, key) == 0)
            return procfs_field_value(procfs_read(arena, "%s/%s", group->directory, row->file), &row->field);
    return NAN;
}

struct cgroup_usage cgroup_read_usage(pid_t pid) {
    AUTO(arena) arena = arena_new();
    struct bytes membership = procfs_read(arena, "/proc/%d/cgroup", pid);
    struct bytes mountinfo = procfs_read(arena, "/proc/self/mountinfo");
    struct cgroup_usage usage = {.quota_cores = NAN, .memory_limit_bytes = NAN};
    struct cgroup_location cpu = find_group(arena, membership, mountinfo, "cpu");
    if (cpu.version)
        usage.quota_cores = find_tightest_limit(arena, &cpu, cpu_limit);
    struct cgroup_location memory = find_group(arena, membership, mountinfo, "memory");
    if (memory.version)
        usage.memory_limit_bytes = find_tightest_limit(arena, &memory, memory_limit);
    usage.memory_bytes = read_counter(arena, &memory, "memory_bytes");
    usage.anonymous_bytes = read_counter(arena, &memory, "anonymous_bytes");
    usage.inactive_file_bytes = read_counter(arena, &memory, "inactive_file_bytes");
    usage.active_file_bytes = read_counter(arena, &memory, "active_file_bytes");
    return usage;
}

struct cgroup_files cgroup_files_of(struct arena *arena, pid_t pid) {
    AUTO(arena) scratch = arena_new();
    struct bytes membership = procfs_read(scratch, "/proc/%d/cgroup", pid);
    struct bytes mountinfo = procfs_read(scratch, "/proc/self/mountinfo");
    struct cgroup_location memory = find_group(scratch, membership, mountinfo, "memory");
    struct cgroup_location freezer = find_group(scratch, membership, mountinfo, "freezer");
    struct cgroup_files files = {0};
    if (memory.version)
        files.oom = arena_printf(arena, "%s/%s", memory.directory,
                                 memory.version == 1 ? "memory.oom_control" : "memory.events");
    if (freezer.version)
        files.freezer =
            arena_printf(arena, "%s/%s", freezer.directory, freezer.version == 1 ? "freezer.state" : "cgroup.events");
    return files;
}

double cgroup_oom_kills(const struct cgroup_files *files) {
    if (!files->oom)
        return NAN;
    AUTO(arena) scratch = arena_new();
    return procfs_number(procfs_line(procfs_read(scratch, "%s", files->oom), "oom_kill"), 0);
}

bool cgroup_is_frozen(const struct cgroup_files *files) {
    if (!files->freezer)
        return false;
    AUTO(arena) scratch = arena_new();
    struct bytes state = procfs_read(scratch, "%s", files->freezer);
    return bytes_starts_with(state, "FROZEN") || bytes_contains(state, "frozen 1");
}
