/* Opens paths that other users can change, without symlink or time-of-check races. This matters because the collector
 * often runs as root. safe_dir.h does the same for directories that we create and remove.
 *
 * A path is resolved one component at a time with O_PATH, as the kernel would resolve it. The result is inspected
 * before it is really opened, so no pipe or device is opened by mistake.
 *
 * A user is untrusted unless they are root, our own user, or the user who ran sudo. An untrusted user's symlink is
 * followed only to a directory that they own, or to a file that they could read anyway. After /proc/PID/root, absolute
 * links and ".." stay inside that root.
 *
 * The functions that open something return an fd, or -1 with an errno for safe_open_strerror. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Our own errors, as errno values that open(2) doesn't use. */
enum { SAFE_OPEN_UNTRUSTED_LINK = EXDEV, SAFE_OPEN_UNTRUSTED_PIPE = ENOTUNIQ, SAFE_OPEN_NOT_REGULAR = EMEDIUMTYPE };

struct safe_open_options {
    pid_t pid;      /* resolve the path in this process's root and working directory; 0 for our own */
    bool no_follow; /* don't follow a symlink in the last component */
};

bool safe_open_is_untrusted_user(uid_t user);

/* Opens a file of any type with O_PATH, and fills in `status`. */
int safe_open_path(struct safe_open_options options, const char *path, struct stat *status);

/* Opens a regular file for reading. */
int safe_open_file(struct safe_open_options options, const char *path);

/* Opens the regular file behind an O_PATH fd for reading, and closes `path_fd`. That may be -1, which is passed on.
 * `path` is used only if /proc is not mounted. */
int safe_open_reopen(int path_fd, const char *path);

/* Opens a pipe or device for writing. An untrusted user must own neither it nor a link that leads to it. */
int safe_open_pipe(const char *path);

/* Whether safe_open_pipe would accept `path`. The pipe itself is not opened. */
bool safe_open_pipe_is_allowed(const char *path);

/* Returns /proc/self/fd/N for `fd`, or `fallback` if /proc is not mounted. The caller frees it. */
char *safe_open_fd_path(int fd, const char *fallback);

const char *safe_open_strerror(int errnum);
