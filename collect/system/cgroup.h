/* Reads a process's cgroup, with the same keys for cgroup v1, v2 and hybrid systems. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "parse/json.h"

/* The "cgroup" object of system.json. `membership` is the process's /proc/PID/cgroup, and `mountinfo` is our own.
 * The object is empty if nothing can be read. */
cJSON *cgroup_describe(struct arena *arena, struct bytes membership, struct bytes mountinfo);

/* Each is from the cgroup with the tightest limit, as in cgroup_describe. It is NaN if it is unknown or unlimited. */
struct cgroup_usage {
    double quota_cores;
    double memory_limit_bytes, memory_bytes, anonymous_bytes, inactive_file_bytes, active_file_bytes;
};

struct cgroup_usage cgroup_read_usage(pid_t pid);

/* The files that show a process's OOM kills and whether it is frozen. They outlive the process. Each may be NULL. */
struct cgroup_files {
    const char *oom, *freezer;
};

/* The paths live in `arena`. */
struct cgroup_files cgroup_files_of(struct arena *arena, pid_t pid);

/* Returns NaN if the count cannot be read. */
double cgroup_oom_kills(const struct cgroup_files *files);
bool cgroup_is_frozen(const struct cgroup_files *files);
