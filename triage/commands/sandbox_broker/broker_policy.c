#include "commands/sandbox_broker/broker_policy.h"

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

/* Whether the path is "REPORTS_DIR/NUMBER-NAME". */
static bool is_report(const struct broker_policy *policy, const char *path) {
    struct bytes name = bytes_of(path);
    if (!policy->reports_dir || !bytes_consume(&name, policy->reports_dir))
        return false;
    if (!bytes_consume(&name, "/"))
        return false;
    size_t digits = strspn(name.data, "0123456789");
    return digits > 0 && name.data[digits] == '-' && !bytes_contains(name, "/");
}

int broker_policy_open_for_writing(const struct broker_policy *policy, const char *path) {
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY;
    if (policy->output && strcmp(path, policy->output) == 0)
        return open(path, flags, 0666);
    if (is_report(policy, path))
        return open(path, flags | O_NOFOLLOW, 0666);
    return refuse();
}

/* Whether the path, with its links resolved, is one of the readable paths or below one. */
static bool is_allowed(const struct broker_policy *policy, const char *path) {
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return false;
    vec_each(allowed, &policy->readable) {
        AUTO_FREE char *root = realpath(*allowed, NULL);
        struct bytes rest = bytes_of(real);
        if (!root || !bytes_consume(&rest, root))
            continue;
        if (rest.length == 0 || rest.data[0] == '/' || strcmp(root, "/") == 0)
            return true;
    }
    return false;
}

/* Whether the file is an ELF executable, shared object or debug file. A core file is refused: it holds secrets. */
static bool is_binary(int fd) {
    enum { ORDER_AT = 5, BIG_ENDIAN_ORDER = 2, TYPE_AT = 16, EXECUTABLE = 2, SHARED_OBJECT = 3 };
    char head[TYPE_AT + 2];
    if (pread(fd, head, sizeof head, 0) != sizeof head || memcmp(head, "\177ELF", 4) != 0)
        return false;
    size_t low_byte_at = head[ORDER_AT] == BIG_ENDIAN_ORDER ? TYPE_AT + 1 : TYPE_AT;
    char type = head[low_byte_at];
    return type == EXECUTABLE || type == SHARED_OBJECT;
}

/* Adds a file or a folder to the archive. Its bytes are copied and never parsed. Links, special files, hidden files
 * and files too large to be a profile are skipped. */
static struct error *pack_entry(struct pack *pack, int folder_fd, const char *name, const char *path, size_t depth) {
    struct stat status;
    if (depth > limit_value(LIMIT_FOLDER_DEPTH) || fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return NULL;
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return NULL;
    AUTO_CLOSE int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    if (S_ISREG(status.st_mode)) {
        if ((uint64_t)status.st_size > limit_value(LIMIT_PROFILE_SIZE))
            return NULL;
        AUTO(stream) content = stream_from_fd(fd);
        return pack_add(pack, path, content, (uint64_t)status.st_size);
    }
    DIR *dir = fdopendir(fd_take(&fd));
    if (!dir)
        return NULL;
    struct error *err = NULL;
    for (const struct dirent *entry = readdir(dir); entry && !err; entry = readdir(dir)) {
        if (entry->d_name[0] == '.')
            continue;
        AUTO_FREE char *child = xasprintf("%s/%s", path, entry->d_name);
        err = pack_entry(pack, dirfd(dir), entry->d_name, child, depth + 1);
    }
    closedir(dir);
    return err;
}

static int open_as_archive(int folder_fd) {
    AUTO_CLOSE int archive = platform_temp_file();
    if (archive < 0)
        return -1;
    AUTO(pack) pack = pack_new(archive, ".", 0);
    AUTO(error) err = pack_entry(pack, folder_fd, ".", ".", 0);
    if (!err)
        err = pack_finish(pack);
    if (err || lseek(archive, 0, SEEK_SET) != 0)
        return refuse();
    return fd_take(&archive);
}

int broker_policy_open_for_reading(const struct broker_policy *policy, const char *path) {
    bool allowed = is_allowed(policy, path);
    struct stat status;
    if (stat(path, &status) != 0)
        return refuse();
    /* Opening a device or a pipe can have side effects. So can reading a file in /proc, whose size is 0. */
    bool is_safe_file = S_ISREG(status.st_mode) && (allowed || status.st_size > 0);
    bool is_allowed_folder = S_ISDIR(status.st_mode) && allowed;
    if (!is_safe_file && !is_allowed_folder)
        return refuse();
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return refuse();
    if (is_allowed_folder)
        return open_as_archive(fd);
    if (!allowed && !is_binary(fd))
        return refuse();
    return fd_take(&fd);
}
