/* Reads the small text files of /proc and /sys. A file that cannot be read is empty, and a missing number is NaN. */
#pragma once

#include <dirent.h>
#include <sys/types.h>

#include "base/arena.h"
#include "base/vec.h"
#include "parse/json.h"

/* Returns a file's content, followed by a NUL. */
struct bytes procfs_read(struct arena *arena, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* Parses the word at `index`, counted from 0. */
double procfs_number(struct bytes text, size_t index);

/* Finds the line that starts with `name` and a colon or a space, and returns the rest of it. */
struct bytes procfs_line(struct bytes text, const char *name);

/* Adds a number, rounded to six decimals, unless it is NaN or infinite. */
void procfs_add_number(cJSON *object, const char *key, double number);

/* Says where in a file one number is. A table of these ends with a NULL key. */
struct procfs_field {
    const char *key;  /* in the JSON object */
    const char *name; /* the name of its line, or NULL if the text is one line */
    size_t word;
    double scale;
};

double procfs_field_value(struct bytes text, const struct procfs_field *field);
void procfs_add_fields(cJSON *object, struct bytes text, const struct procfs_field *fields);

/* Adds "pressure", from the PSI files `<directory>/cpu<suffix>` and so on. */
void procfs_add_pressure(cJSON *parent, struct arena *arena, const char *directory, const char *suffix);

/* Adds `child` under `key`, or frees it if it is empty. */
void procfs_add_nonempty(cJSON *parent, const char *key, cJSON *child);

/* Finds the next entry whose name is a number: a pid, a tid or an fd. `directory` may be NULL. */
bool procfs_next_id(DIR *directory, int *id);

static inline void procfs_close(DIR **directory) {
    if (*directory)
        closedir(*directory);
}
#define AUTO_DIR __attribute__((cleanup(procfs_close))) DIR *

/* From /proc/PID/stat, which unlike cmdline does not wait for the process's memory lock. */
struct procfs_task {
    pid_t id, parent;
    char name[64];
    char state;
    bool forked_without_exec;
    double user_s, system_s, started_s; /* `started_s` counts from boot */
    double reaped_s;                    /* the CPU time of its children that have ended */
    double major_faults, threads, rss_bytes, virtual_bytes;
};
typedef VEC(struct procfs_task) procfs_tasks;

/* `tid` is 0 for the whole process. */
bool procfs_read_task(pid_t pid, pid_t tid, struct procfs_task *task);

/* The same for a process, but false for a zombie. A process whose first thread has exited is alive while it has
 * others. */
static inline bool procfs_read_if_alive(pid_t pid, struct procfs_task *task) {
    return procfs_read_task(pid, 0, task) && (task->state != 'Z' || task->threads > 1);
}

/* Appends every process but the caller. */
void procfs_list_processes(procfs_tasks *tasks);

/* From a thread's schedstat. `timeslices` counts how often it was given a CPU. */
struct procfs_schedstat {
    double running_s, waiting_s, timeslices;
};

struct procfs_schedstat procfs_read_schedstat(pid_t pid, pid_t tid);

/* The process's pid in its own PID namespace. */
pid_t procfs_namespace_pid(pid_t pid);

/* Its effective uid. NaN once it has exited. */
double procfs_uid(pid_t pid);

/* A lower limit leaves no room beside the standard streams. A sandbox sets such a limit to forbid opening files. */
enum { PROCFS_MIN_FD_LIMIT = 4 };

/* Its soft limit on open files. NaN once it has exited. */
double procfs_fd_limit(pid_t pid);

/* The base name of the process's executable, which may end in " (deleted)"; or `fallback` if that cannot be read.
 * The caller frees it. */
char *procfs_program_name(pid_t pid, const char *fallback);

/* Reads the link of one fd in an open /proc/PID/fd, such as "/var/log/x" or "socket:[7]", into `buffer`. It does not
 * touch the file. The result is empty if the fd has been closed. */
struct bytes procfs_read_fd_link(int directory_fd, int fd, char *buffer, size_t size);

/* Whether the link of any of a process's first fds matches. */
bool procfs_any_fd_matches(pid_t pid, bool (*matches)(void *context, struct bytes link), void *context);

/* The 7 in "socket:[7]". It is 0 for any other link. */
uint64_t procfs_socket_inode(struct bytes link);

/* One line of mountinfo, unescaped. */
struct procfs_mount {
    const char *device, *root, *point, *options, *type, *source, *super_options;
};

bool procfs_next_mount(struct arena *arena, struct bytes *mountinfo, struct procfs_mount *mount);
