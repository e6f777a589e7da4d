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

/* Others may read it, since the command may change its user; but whoever could write there, or rename a folder above,
 * could run code in it. Gives its real path, or NULL. */
static const char *prepare_directory(struct arena *arena, const char *wanted) {
    struct bytes name = bytes_base_name(bytes_of(wanted));
    const char *above = arena_copy(arena, bytes_prefix(bytes_of(wanted), strlen(wanted) - name.length));
    AUTO_FREE char *parent = *above == '/' ? realpath(above, NULL) : NULL;
    if (!parent || !safe_dir_is_protected(parent) || strpbrk(parent, ": $")) /* LD_PRELOAD has no quoting */
        return NULL;
    const char *folder = arena_printf(arena, "%s/%.*s", parent, BYTES_ARG(name));
    if (mkdir(folder, 0755) == 0)
        chmod(folder, 0755);
    struct stat status;
    struct statvfs mount;
    bool fits = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
                !(status.st_mode & (S_IWGRP | S_IWOTH)) && statvfs(folder, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
    return fits ? folder : NULL;
}

static bool write_file(const char *path, struct bytes content) {
    AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
    int descriptor = mkostemp(draft, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool written = fd_write(descriptor, content) == content.length && fchmod(descriptor, 0644) == 0;
    if (close(descriptor) == 0 && written && rename(draft, path) == 0)
        return true;
    unlink(draft);
    return false;
}

static bool file_has_content(const char *path, struct bytes content) {
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open(path, &in);
    struct bytes found = {0};
    return !err && !(err = stream_read_all(in, content.length + 1, &found)) && bytes_equal(found, content);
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
    const char *folder = getenv(variable);
    return folder && *folder ? arena_printf(arena, "%s/%s", folder, name) : "";
}

struct error *preload_library_install(char **path) {
    AUTO(arena) arena = arena_new();
    struct bytes content = built_in_sampler[0].content;
    const char *ours = arena_printf(arena, "cprof-%u", geteuid());
    const char *const folders[] = {
        path_under_variable(arena, "XDG_CACHE_HOME", "cprof"),
        geteuid() ? path_under_variable(arena, "HOME", ".cache/cprof") : "/var/cache/cprof",
        path_under_variable(arena, "TMPDIR", ours),
        arena_printf(arena, "/var/tmp/%s", ours),
        arena_printf(arena, "/tmp/%s", ours),
    };
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        const char *folder = prepare_directory(arena, folders[i]);
        if (!folder)
            continue;
        const char *file = arena_printf(arena, "%s/" PRELOAD_LIBRARY_NAME "%016llx.so", folder, fingerprint(content));
        if (file_has_content(file, content) || write_file(file, content)) {
            *path = xstrdup(file);
            return NULL;
        }
    }
    return error_new("there is no place for the allocation sampler's library; set XDG_CACHE_HOME to a folder that is "
                     "yours alone, writable and not mounted noexec");
}
