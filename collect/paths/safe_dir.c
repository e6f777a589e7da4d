#include "paths/safe_dir.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "os/fd.h"

enum { MAX_DEPTH = PATH_MAX / 2 };

static int open_directory_at(int dir_fd, const char *name) {
    return openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int safe_dir_open(const char *path) {
    return open_directory_at(AT_FDCWD, path);
}

/* The listing gets an fd of its own, so `dir_fd` stays open and keeps its position. */
static DIR *open_listing(int dir_fd) {
    int fd = open_directory_at(dir_fd, ".");
    return fd < 0 ? NULL : fdopendir(fd);
}

/* Returns the next name other than "." and "..", or NULL. */
static const char *next_name(DIR *listing) {
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
    return NULL;
}

static bool has_entries(int dir_fd) {
    DIR *listing = open_listing(dir_fd);
    if (!listing)
        return false;
    bool found = next_name(listing) != NULL;
    closedir(listing);
    return found;
}

bool safe_dir_is_new(int dir_fd) {
    struct stat directory;
    if (has_entries(dir_fd) || fstat(dir_fd, &directory) != 0)
        return false;
    if (directory.st_uid == geteuid() && !(directory.st_mode & S_IRWXO))
        return true;

    /* Some file systems give every file the same owner and mode. A new file shows what ours look like there. */
    AUTO_CLOSE int fd = openat(dir_fd, "sample", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat sample;
    if (fd < 0 || fstat(fd, &sample) != 0)
        return false;
    unlinkat(dir_fd, "sample", 0);
    bool is_more_writable = (directory.st_mode & S_IWOTH) && !(sample.st_mode & S_IWOTH);
    return directory.st_uid == sample.st_uid && !is_more_writable;
}

static bool is_protected_directory(struct bytes path) {
    AUTO_FREE char *name = bytes_dup(path);
    struct stat status;
    if (lstat(name, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    if (status.st_uid != 0 && status.st_uid != geteuid())
        return false;
    bool others_can_write = status.st_mode & (S_IWGRP | S_IWOTH);
    bool is_sticky = status.st_mode & S_ISVTX;
    return !others_can_write || is_sticky;
}

bool safe_dir_is_protected(const char *path) {
    struct bytes directory = bytes_of(path);
    while (is_protected_directory(directory)) {
        if (directory.length <= 1)
            return true;
        directory.length = (size_t)MAX(bytes_find_last(directory, '/'), 1);
    }
    return false;
}

static void remove_contents(int dir_fd, dev_t device, int depth) {
    struct stat status;
    if (depth == MAX_DEPTH || fstat(dir_fd, &status) != 0 || status.st_dev != device)
        return;
    DIR *listing = open_listing(dir_fd);
    if (!listing)
        return;
    for (const char *name = next_name(listing); name; name = next_name(listing)) {
        if (unlinkat(dir_fd, name, 0) == 0)
            continue;
        AUTO_CLOSE int child_fd = open_directory_at(dir_fd, name);
        remove_contents(child_fd, device, depth + 1);
        unlinkat(dir_fd, name, AT_REMOVEDIR);
    }
    closedir(listing);
}

void safe_dir_clear(int dir_fd) {
    struct stat status;
    if (fstat(dir_fd, &status) == 0)
        remove_contents(dir_fd, status.st_dev, 0);
}

void safe_dir_remove(const char *path) {
    AUTO_CLOSE int dir_fd = safe_dir_open(path);
    safe_dir_clear(dir_fd);
    rmdir(path);
}
