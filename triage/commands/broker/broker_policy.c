#include "commands/broker/broker_policy.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "archive/pack.h"
#include "base/limit.h"
#include "base/vec.h"
#include "os/fd.h"
#include "os/platform.h"

static int refuse(void) {
    errno = EACCES;
    return -1;
}

static bool is_report(const struct broker_policy *permits, const char *path) {
    struct bytes name = bytes_of(path);
    return permits->reports_dir && bytes_consume(&name, permits->reports_dir) && bytes_consume(&name, "/") &&
           isdigit((uint8_t)name.data[0]) && name.data[strspn(name.data, "0123456789")] == '-' &&
           !bytes_contains(name, "/");
}

int broker_policy_open_for_writing(const struct broker_policy *permits, const char *path) {
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY;
    if (permits->output && strcmp(path, permits->output) == 0)
        return open(path, flags, 0666);
    return is_report(permits, path) ? open(path, flags | O_NOFOLLOW, 0666) : refuse();
}

static bool is_named(const struct broker_policy *permits, const char *path) {
    AUTO_FREE char *real = realpath(path, NULL);
    vec_each(named, &permits->readable) {
        AUTO_FREE char *top = realpath(*named, NULL);
        struct bytes rest = bytes_of(real ? real : "");
        if (top && bytes_consume(&rest, top) && (rest.length == 0 || rest.data[0] == '/' || !top[1]))
            return true;
    }
    return false;
}

/* An executable, a shared object or the debug file of one. A core file is none: it holds a process's secrets. */
static bool is_binary(int descriptor) {
    enum { ORDER_AT = 5, BIG_ENDIAN_ORDER = 2, TYPE_AT = 16, EXECUTABLE = 2, SHARED_OBJECT = 3 };
    char head[TYPE_AT + 2];
    if (pread(descriptor, head, sizeof head, 0) != sizeof head || memcmp(head, "\177ELF", 4) != 0)
        return false;
    char type = head[TYPE_AT + (head[ORDER_AT] == BIG_ENDIAN_ORDER)];
    return type == EXECUTABLE || type == SHARED_OBJECT;
}

/* The bytes are copied, and never looked at. */
static struct error *pack_entry(struct pack *pack, int folder, const char *name, const char *path, size_t depth) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || depth > limit_value(LIMIT_FOLDER_DEPTH) ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return NULL;
    AUTO_CLOSE int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor >= 0 && S_ISREG(status.st_mode)) {
        AUTO(stream) content = stream_from_fd(descriptor);
        bool may_be_profile = (uint64_t)status.st_size <= limit_value(LIMIT_PROFILE_SIZE);
        return may_be_profile ? pack_add(pack, path, content, (uint64_t)status.st_size) : NULL;
    }
    DIR *listing = descriptor >= 0 ? fdopendir(fd_take(&descriptor)) : NULL;
    if (!listing)
        return NULL;
    struct error *err = NULL;
    for (const struct dirent *entry; !err && (entry = readdir(listing));) {
        AUTO_FREE char *child = xasprintf("%s/%s", path, entry->d_name);
        err = entry->d_name[0] == '.' ? NULL : pack_entry(pack, dirfd(listing), entry->d_name, child, depth + 1);
    }
    closedir(listing);
    return err;
}

static int open_packed(int folder) {
    AUTO_CLOSE int archive = platform_temp_file();
    if (archive < 0)
        return -1;
    AUTO(pack) pack = pack_new(archive, ".", 0);
    AUTO(error) err = pack_entry(pack, folder, ".", ".", 0);
    return err || (err = pack_finish(pack)) || lseek(archive, 0, SEEK_SET) != 0 ? refuse() : fd_take(&archive);
}

int broker_policy_open_for_reading(const struct broker_policy *permits, const char *path) {
    bool named = is_named(permits, path);
    struct stat status;
    /* Merely opening a device or a pipe can have effects, and so can reading a file in /proc, which has no size. */
    if (stat(path, &status) != 0 ||
        !(S_ISREG(status.st_mode) ? named || status.st_size : named && S_ISDIR(status.st_mode)))
        return refuse();
    AUTO_CLOSE int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor >= 0 && S_ISDIR(status.st_mode))
        return open_packed(descriptor);
    return descriptor >= 0 && (named || is_binary(descriptor)) ? fd_take(&descriptor) : refuse();
}
