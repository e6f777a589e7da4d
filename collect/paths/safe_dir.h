/* Folders in places where other users can rename, replace and plant things. */
#pragma once

#include <stdbool.h>

/* Opens the folder itself, and no link in its place. -1 sets errno. */
int safe_dir_open(const char *path);

/* Whether it is still as mkdir(path, 0700) left it: empty, ours, and closed to others. */
bool safe_dir_is_new(int folder);

/* Whether only root and our own user can change what lies at this real path. */
bool safe_dir_is_protected(const char *path);

/* Removes all that is in it, without following a link or entering another mount. */
void safe_dir_clear(int folder);

/* That, and then the folder. */
void safe_dir_remove(const char *path);
