/* Opens paths that other users can change. A path is walked one name at a time, and what it leads to is held and looked
 * at before it is opened, so no pipe or device is touched by mistake.
 *
 * A stranger is anyone but root, our own user and the one who ran sudo. A stranger's link is followed only to a folder
 * of theirs, or to a file that they could read anyway. Beyond /proc/PID/root, links stay in that root.
 *
 * Each function returns a descriptor, or -1 and an errno that reach_why explains. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

enum { REACH_FOREIGN_LINK = EXDEV, REACH_FOREIGN_PIPE = ENOTUNIQ, REACH_NO_FILE = EMEDIUMTYPE };

struct reach {
    pid_t pid;    /* the path is as this process sees it; 0: as we do */
    bool no_link; /* a link at the path's end is not followed */
};

bool reach_is_stranger(uid_t user);

/* As O_PATH, whatever it is. */
int reach_place(struct reach how, const char *path, struct stat *status);

/* A regular file, for reading. */
int reach_file(struct reach how, const char *path);

/* Opens a regular file that is held as O_PATH, for reading. It takes `place` over, which may be -1. */
int reach_read(int place, const char *path);

/* A pipe or device, for writing. It must be no stranger's, and behind no link of theirs. */
int reach_stream(const char *path);

/* Whether reach_stream would go ahead. It opens nothing. */
bool reach_may_stream(const char *path);

/* A path that keeps leading to what `descriptor` holds; `otherwise` where /proc is missing. The caller frees it. */
char *reach_name(int descriptor, const char *otherwise);

const char *reach_why(int number);
