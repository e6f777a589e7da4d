/* The small text files of /proc and /sys. One that can't be read is empty, and a number that isn't there is NaN. */
#pragma once

#include <dirent.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/vec.h"
#include "parse/json.h"

/* A file's content, which ends in NUL. */
struct bytes procfs_read(struct arena *arena, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* The number in the word at `index`, from 0. */
double procfs_number(struct bytes text, size_t index);

/* What follows `name` and a colon or a blank on the line that starts with it. */
struct bytes procfs_line(struct bytes text, const char *name);

/* Adds a number, unless it is NaN. */
void procfs_add_number(cJSON *object, const char *key, double number);

/* A table ends with a NULL key. */
struct procfs_field {
    const char *key;  /* ours */
    const char *name; /* the line's, or NULL where the text is one line */
    size_t word;
    double scale;
};

void procfs_add_fields(cJSON *object, struct bytes text, const struct procfs_field *fields);

/* Adds "pressure", from the files `<folder>/cpu<suffix>` and so on. */
void procfs_add_pressure(cJSON *parent, struct arena *arena, const char *folder, const char *suffix);

/* Adds `child` under `key`, or frees it if it is empty. */
void procfs_add_nonempty(cJSON *parent, const char *key, cJSON *child);

/* The next entry whose name is a number. `folder` may be NULL. */
bool procfs_next_id(DIR *folder, int *number);

static inline void procfs_close(DIR **folder) {
    if (*folder)
        closedir(*folder);
}
#define AUTO_DIR __attribute__((cleanup(procfs_close))) DIR *

/* From /proc/PID/stat, which unlike cmdline does not wait for the process's memory lock. */
struct procfs_task {
    pid_t id, parent;
    char name[64];
    char state;
    bool forked_without_exec;
    double user_s, system_s, started_s; /* the last counts from boot */
    double reaped_s;                    /* the CPU time of its children that have ended */
    double major_faults, threads, rss_bytes, virtual_bytes;
};
typedef VEC(struct procfs_task) procfs_tasks;

/* `thread` is 0 for the whole process. */
bool procfs_read_task(pid_t pid, pid_t thread, struct procfs_task *task);

/* The same for a process, but false for a zombie, unless only its first thread has ended. */
static inline bool procfs_read_if_alive(pid_t pid, struct procfs_task *task) {
    return procfs_read_task(pid, 0, task) && (task->state != 'Z' || task->threads > 1);
}

/* Appends every process but the caller. */
void procfs_list_processes(procfs_tasks *tasks);

/* From a thread's schedstat. `turns` counts how often it was given a CPU. */
struct procfs_schedstat {
    double running_s, waiting_s, timeslices;
};

struct procfs_schedstat procfs_read_schedstat(pid_t pid, pid_t thread);

/* The pid that a process has in its own container. */
pid_t procfs_namespace_pid(pid_t pid);

/* Its effective user id; NAN once it has ended. */
double procfs_uid(pid_t pid);

/* A lower limit leaves no room beside the standard streams. A sandbox sets one to forbid opening anything. */
enum { PROCFS_MIN_FD_LIMIT = 4 };

/* Its soft limit on open files; NAN once it has ended. */
double procfs_fd_limit(pid_t pid);

/* One line of mountinfo, with its escapes undone. */
struct procfs_mount {
    const char *device, *root, *point, *options, *type, *source, *super_options;
};

bool procfs_next_mount(struct arena *arena, struct bytes *mountinfo, struct procfs_mount *mount);
