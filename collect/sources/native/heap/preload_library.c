#include "sources/native/heap/preload_library.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "base/arena.h"
#include "base/embedded_file.h"
#include "io/sha256.h"
#include "io/stream.h"
#include "os/fd.h"
#include "paths/safe_dir.h"

extern const struct embedded_file built_in_sampler[];

static bool is_private_and_executable(const char *directory) {
    struct stat status;
    if (lstat(directory, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    if (status.st_uid != geteuid() || status.st_mode & (S_IWGRP | S_IWOTH))
        return false;
    struct statvfs mount;
    return statvfs(directory, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
}

/* Creates the directory if needed, and returns its real path, or NULL if it is unsuitable. Others may read it, because
 * the command may change its user. But anyone who could write to it, or rename a directory above it, could run code in
 * the command. */
static const char *prepare_directory(struct arena *arena, const char *wanted) {
    if (*wanted != '/')
        return NULL;
    struct bytes name = bytes_base_name(bytes_of(wanted));
    const char *above = arena_copy(arena, bytes_prefix(bytes_of(wanted), strlen(wanted) - name.length));
    AUTO_FREE char *parent = realpath(above, NULL);
    if (!parent || !safe_dir_is_protected(parent) || strpbrk(parent, ": $")) /* LD_PRELOAD has no quoting */
        return NULL;
    const char *directory = arena_printf(arena, "%s/%.*s", parent, BYTES_ARG(name));
    if (mkdir(directory, 0755) == 0)
        chmod(directory, 0755);
    return is_private_and_executable(directory) ? directory : NULL;
}

static bool write_and_close(int fd, struct bytes content) {
    bool ok = fd_write(fd, content) == content.length;
    if (fchmod(fd, 0644) != 0)
        ok = false;
    if (close(fd) != 0)
        ok = false;
    return ok;
}

/* The file appears atomically, so that no loader sees a part of it. */
static bool write_file(const char *path, struct bytes content) {
    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    if (write_and_close(fd, content) && rename(temporary, path) == 0)
        return true;
    unlink(temporary);
    return false;
}

static bool file_has_content(const char *path, struct bytes content) {
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open(path, &in);
    if (err)
        return false;
    struct bytes found = {0};
    err = stream_read_all(in, content.length + 1, &found);
    return !err && bytes_equal(found, content);
}

static unsigned long long fingerprint(struct bytes content) {
    struct sha256_ctx hash;
    unsigned long long start = 0;
    sha256_init(&hash);
    sha256_update(&hash, content.length, (const uint8_t *)content.data);
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_finish(&hash, digest);
    memcpy(&start, digest, sizeof start);
    return start;
}

static const char *path_under_variable(struct arena *arena, const char *variable, const char *name) {
    const char *directory = getenv(variable);
    if (!directory || !*directory)
        return "";
    return arena_printf(arena, "%s/%s", directory, name);
}

struct error *preload_library_install(char **path) {
    AUTO(arena) arena = arena_new();
    struct bytes content = built_in_sampler[0].content;
    const char *private_name = arena_printf(arena, "cprof-%u", geteuid());
    const char *const directories[] = {
        path_under_variable(arena, "XDG_CACHE_HOME", "cprof"),
        geteuid() ? path_under_variable(arena, "HOME", ".cache/cprof") : "/var/cache/cprof",
        path_under_variable(arena, "TMPDIR", private_name),
        arena_printf(arena, "/var/tmp/%s", private_name),
        arena_printf(arena, "/tmp/%s", private_name),
    };
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        const char *directory = prepare_directory(arena, directories[i]);
        if (!directory)
            continue;
        const char *file =
            arena_printf(arena, "%s/" PRELOAD_LIBRARY_NAME "%016llx.so", directory, fingerprint(content));
        bool is_installed = file_has_content(file, content);
        if (!is_installed)
            is_installed = write_file(file, content);
        if (is_installed) {
            *path = xstrdup(file);
            return NULL;
        }
    }
    return error_new("there is no place for the allocation sampler's library; set XDG_CACHE_HOME to a folder that is "
                     "yours alone, writable and not mounted noexec");
}
