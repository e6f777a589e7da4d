/* A process's control group, in the same keys for versions 1 and 2 and for a mixture of them. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "parse/json.h"

/* `membership` is the process's /proc/PID/cgroup, and `mountinfo` is ours. Empty where nothing can be read. */
cJSON *cgroup_describe(struct arena *arena, struct bytes membership, struct bytes mountinfo);

/* The files that tell of a process's OOM kills and of its being frozen. They outlast it. Each may be NULL. */
struct cgroup_files {
    const char *oom, *freezer;
};

/* The paths live in `arena`. */
struct cgroup_files cgroup_files_of(struct arena *arena, pid_t pid);

/* NaN where the count can't be read. */
double cgroup_oom_kills(const struct cgroup_files *files);
bool cgroup_is_frozen(const struct cgroup_files *files);
