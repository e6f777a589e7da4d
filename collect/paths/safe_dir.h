/* Checks and removes directories in places where other users can rename, replace or create files. */
#pragma once

#include <stdbool.h>

/* Opens a directory, but not a symlink to one. Returns -1 and sets errno on failure. */
int safe_dir_open(const char *path);

/* Whether it is still as mkdir(path, 0700) left it: empty, owned by us, and closed to others. */
bool safe_dir_is_new(int dir_fd);

/* Whether only root and our own user can replace this directory or any of its parents. `path` is absolute, and has no
 * symlinks. */
bool safe_dir_is_protected(const char *path);

/* Removes everything in it, without following a symlink or entering another mount. */
void safe_dir_clear(int dir_fd);

/* Clears the directory and removes it. */
void safe_dir_remove(const char *path);
