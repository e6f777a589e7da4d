/* Opens paths that other users can change. A path is walked one name at a time, and what it leads to is held and looked
 * at before it is opened, so no pipe or device is touched by mistake.
 *
 * A stranger is anyone but root, our own user and the one who ran sudo. A stranger's link is followed only to a folder
 * of theirs, or to a file that they could read anyway. Beyond /proc/PID/root, links stay in that root.
 *
 * Each function returns a descriptor, or -1 and an errno that safe_open_strerror explains. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

enum { SAFE_OPEN_UNTRUSTED_LINK = EXDEV, SAFE_OPEN_UNTRUSTED_PIPE = ENOTUNIQ, SAFE_OPEN_NOT_REGULAR = EMEDIUMTYPE };

struct safe_open_options {
    pid_t pid;      /* the path is as this process sees it; 0: as we do */
    bool no_follow; /* a link at the path's end is not followed */
};

bool safe_open_is_untrusted_user(uid_t user);

/* As O_PATH, whatever it is. */
int safe_open_path(struct safe_open_options how, const char *path, struct stat *status);

/* A regular file, for reading. */
int safe_open_file(struct safe_open_options how, const char *path);

/* Opens a regular file that is held as O_PATH, for reading. It takes `place` over, which may be -1. */
int safe_open_reopen(int place, const char *path);

/* A pipe or device, for writing. It must be no stranger's, and behind no link of theirs. */
int safe_open_pipe(const char *path);

/* Whether safe_open_pipe would go ahead. It opens nothing. */
bool safe_open_pipe_is_allowed(const char *path);

/* A path that keeps leading to what `descriptor` holds; `otherwise` where /proc is missing. The caller frees it. */
char *safe_open_fd_path(int descriptor, const char *otherwise);

const char *safe_open_strerror(int number);
