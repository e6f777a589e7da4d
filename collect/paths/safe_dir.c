#include "paths/safe_dir.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "os/fd.h"
#include "system/procfs.h"

enum { DEEPEST = PATH_MAX / 2 };

static int open_in(int folder, const char *name) {
    return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int safe_dir_open(const char *path) {
    return open_in(AT_FDCWD, path);
}

static DIR *list(int folder) {
    int own = open_in(folder, ".");
    return own < 0 ? NULL : fdopendir(own);
}

static const char *next_name(DIR *entries) {
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    return NULL;
}

/* Some filesystems give everything one owner and mode, so a new file shows what ours look like. */
bool safe_dir_is_new(int folder) {
    AUTO_DIR entries = list(folder);
    struct stat made, sample;
    if (next_name(entries) || fstat(folder, &made) != 0)
        return false;
    if (made.st_uid == geteuid() && !(made.st_mode & S_IRWXO))
        return true;
    AUTO_CLOSE int file = openat(folder, "sample", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || fstat(file, &sample) != 0)
        return false;
    unlinkat(folder, "sample", 0);
    return made.st_uid == sample.st_uid && !(made.st_mode & ~sample.st_mode & S_IWOTH);
}

bool safe_dir_is_protected(const char *path) {
    for (struct bytes rest = bytes_of(path);; rest.length = (size_t)MAX(bytes_find_last(rest, '/'), 1)) {
        AUTO_FREE char *folder = bytes_dup(rest);
        struct stat status;
        if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode) || (status.st_uid && status.st_uid != geteuid()) ||
            (status.st_mode & (S_IWGRP | S_IWOTH) && !(status.st_mode & S_ISVTX)))
            return false;
        if (rest.length <= 1)
            return true;
    }
}

static void empty(int folder, dev_t device, int levels) {
    struct stat status;
    AUTO_DIR entries = levels && fstat(folder, &status) == 0 && status.st_dev == device ? list(folder) : NULL;
    for (const char *name; (name = next_name(entries));) {
        if (unlinkat(folder, name, 0) == 0)
            continue;
        AUTO_CLOSE int inner = open_in(folder, name);
        empty(inner, device, levels - 1);
        unlinkat(folder, name, AT_REMOVEDIR);
    }
}

void safe_dir_clear(int folder) {
    struct stat status;
    if (fstat(folder, &status) == 0)
        empty(folder, status.st_dev, DEEPEST);
}

void safe_dir_remove(const char *path) {
    AUTO_CLOSE int folder = safe_dir_open(path);
    safe_dir_clear(folder);
    rmdir(path);
}
