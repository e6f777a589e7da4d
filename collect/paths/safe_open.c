#include "paths/safe_open.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "base/alloc.h"
#include "os/fd.h"

enum { MAX_LINKS = 40 }; /* the kernel's limit */

#define SEVERAL_USERS ((uid_t)-1)

/* An O_PATH fd and its status. */
struct held_path {
    int fd;
    struct stat status;
};

/* The functions that take a walk return false on failure, with errno set. */
struct path_walk {
    struct safe_open_options options;
    struct held_path root, current;
    char *path;        /* with the links followed so far substituted */
    struct bytes rest; /* the unresolved part of `path` */
    int link_count;
    uid_t untrusted_user; /* the owner of the untrusted links that were followed; 0 if there were none */
    bool after_proc_link; /* the last component was a link in /proc, such as one of our own fds */
};

bool safe_open_is_untrusted_user(uid_t user) {
    if (user == 0 || user == geteuid())
        return false;
    const char *sudo_uid = getenv("SUDO_UID");
    int64_t sudo_user = 0;
    if (geteuid() != 0 || !sudo_uid || !bytes_to_int(bytes_of(sudo_uid), &sudo_user))
        return true;
    return user != sudo_user;
}

static bool fail(int errnum) {
    errno = errnum;
    return false;
}

/* Replaces what `held` has with `fd`, which is -1 if the call that made it failed. */
static bool hold(struct held_path *held, int fd) {
    if (fd < 0)
        return false;
    fd_cleanup(&held->fd);
    held->fd = fd;
    return fstat(fd, &held->status) == 0;
}

/* After an untrusted link, each step must be one that its owner could have taken. */
static bool move_to(struct path_walk *walk, int fd) {
    if (!hold(&walk->current, fd))
        return false;
    const struct stat *status = &walk->current.status;
    if (!walk->untrusted_user || status->st_uid == walk->untrusted_user)
        return true;
    mode_t needed = S_ISDIR(status->st_mode) ? S_IXOTH : S_IROTH;
    if (!(status->st_mode & needed))
        return fail(SAFE_OPEN_UNTRUSTED_LINK);
    return true;
}

static int duplicate(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

static void record_link_owner(struct path_walk *walk, uid_t owner) {
    /* A container's root user may have any uid on the host, but is trusted within the container's file system. */
    if (!safe_open_is_untrusted_user(owner) || owner == walk->root.status.st_uid)
        return;
    if (walk->untrusted_user && walk->untrusted_user != owner)
        walk->untrusted_user = SEVERAL_USERS;
    else
        walk->untrusted_user = owner;
}

/* Only the kernel can follow /proc's magic links. They can lead out of any root, so they are refused when resolving a
 * path for another process. */
static bool follow_proc_link(struct path_walk *walk, const char *name, uid_t owner) {
    if (walk->options.pid)
        return fail(ELOOP);
    bool is_root = strcmp(name, "root") == 0;
    if (!is_root)
        record_link_owner(walk, owner);
    walk->after_proc_link = true;
    if (!move_to(walk, openat(walk->current.fd, name, O_PATH | O_CLOEXEC)))
        return false;
    if (is_root)
        return hold(&walk->root, duplicate(walk->current.fd));
    return true;
}

static bool follow_link(struct path_walk *walk, int link_fd, const char *name, uid_t owner) {
    walk->link_count++;
    if (walk->link_count > MAX_LINKS)
        return fail(ELOOP);
    struct statfs file_system;
    if (fstatfs(link_fd, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC)
        return follow_proc_link(walk, name, owner);
    char target[PATH_MAX];
    ssize_t length = readlinkat(link_fd, "", target, sizeof target);
    if (length <= 0)
        return false;
    record_link_owner(walk, owner);
    char *old_path = walk->path;
    walk->path = xasprintf("%.*s/%.*s", (int)length, target, BYTES_ARG(walk->rest));
    walk->rest = bytes_of(walk->path);
    free(old_path);
    if (target[0] == '/')
        return move_to(walk, duplicate(walk->root.fd));
    return true;
}

static bool is_at_root(const struct path_walk *walk) {
    return walk->current.status.st_dev == walk->root.status.st_dev &&
           walk->current.status.st_ino == walk->root.status.st_ino;
}

static bool resolve_component(struct path_walk *walk) {
    AUTO_FREE char *name = bytes_dup(bytes_cut(&walk->rest, '/'));
    if (!*name || (strcmp(name, "..") == 0 && is_at_root(walk)))
        return true;
    AUTO_CLOSE int fd = openat(walk->current.fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    walk->after_proc_link = false;
    if (S_ISLNK(status.st_mode) && (walk->rest.length || !walk->options.no_follow))
        return follow_link(walk, fd, name, status.st_uid);
    return move_to(walk, fd_take(&fd));
}

/* Opens /proc/PID/`proc_name`, or `own_path` if `pid` is 0. */
static int open_start(pid_t pid, const char *proc_name, const char *own_path) {
    int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
    if (!pid)
        return open(own_path, flags);
    AUTO_FREE char *path = xasprintf("/proc/%d/%s", pid, proc_name);
    return open(path, flags);
}

static bool resolve_all(struct path_walk *walk) {
    if (walk->rest.length == 0)
        return fail(ENOENT);
    pid_t pid = walk->options.pid;
    if (!hold(&walk->root, open_start(pid, "root", "/")))
        return false;
    int start_fd = walk->path[0] == '/' ? duplicate(walk->root.fd) : open_start(pid, "cwd", ".");
    if (!move_to(walk, start_fd))
        return false;
    while (walk->rest.length) {
        if (!resolve_component(walk))
            return false;
    }
    /* A directory that anyone may enter can still hold files that they may not read. */
    const struct stat *status = &walk->current.status;
    if (walk->untrusted_user && S_ISDIR(status->st_mode) && status->st_uid != walk->untrusted_user)
        return fail(SAFE_OPEN_UNTRUSTED_LINK);
    return true;
}

/* Returns an O_PATH fd, or -1. Afterwards `walk` owns nothing, but still describes the result. */
static int resolve(struct path_walk *walk, struct safe_open_options options, const char *path) {
    *walk = (struct path_walk){.options = options, .root.fd = -1, .current.fd = -1, .path = xstrdup(path)};
    walk->rest = bytes_of(walk->path);
    bool resolved = resolve_all(walk);
    free(walk->path);
    fd_cleanup(&walk->root.fd);
    AUTO_CLOSE int fd = walk->current.fd;
    return resolved ? fd_take(&fd) : -1;
}

int safe_open_path(struct safe_open_options options, const char *path, struct stat *status) {
    struct path_walk walk;
    int fd = resolve(&walk, options, path);
    *status = walk.current.status;
    return fd;
}

char *safe_open_fd_path(int fd, const char *fallback) {
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
    if (access(path, F_OK) != 0)
        return xstrdup(fallback);
    return TAKE(path);
}

static int reopen(int path_fd, const char *path, int flags) {
    AUTO_FREE char *fd_path = safe_open_fd_path(path_fd, path);
    return open(fd_path, flags | O_CLOEXEC | O_NOCTTY);
}

int safe_open_reopen(int path_fd, const char *path) {
    AUTO_CLOSE int fd = path_fd;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode)) {
        errno = SAFE_OPEN_NOT_REGULAR;
        return -1;
    }
    /* Without O_NONBLOCK, whoever holds a lease on the file could block us. */
    return reopen(fd, path, O_RDONLY | O_NONBLOCK);
}

int safe_open_file(struct safe_open_options options, const char *path) {
    struct stat status;
    return safe_open_reopen(safe_open_path(options, path, &status), path);
}

/* Returns an O_PATH fd for a pipe or device that we may write to, or -1. */
static int resolve_pipe(const char *path) {
    struct path_walk walk;
    AUTO_CLOSE int fd = resolve(&walk, (struct safe_open_options){0}, path);
    if (fd < 0)
        return -1;
    if (walk.untrusted_user) {
        errno = SAFE_OPEN_UNTRUSTED_LINK;
        return -1;
    }
    /* A pipe that we inherited, as with /dev/stdout, is fine whoever made it. */
    if (!walk.after_proc_link && safe_open_is_untrusted_user(walk.current.status.st_uid)) {
        errno = SAFE_OPEN_UNTRUSTED_PIPE;
        return -1;
    }
    return fd_take(&fd);
}

bool safe_open_pipe_is_allowed(const char *path) {
    AUTO_CLOSE int fd = resolve_pipe(path);
    return fd >= 0;
}

int safe_open_pipe(const char *path) {
    AUTO_CLOSE int fd = resolve_pipe(path);
    if (fd < 0)
        return -1;
    return reopen(fd, path, O_WRONLY);
}

const char *safe_open_strerror(int errnum) {
    switch (errnum) {
    case SAFE_OPEN_UNTRUSTED_LINK:
        return "another user's link leads to what is not theirs; if that is meant, give the path without the link";
    case SAFE_OPEN_UNTRUSTED_PIPE:
        return "it is another user's pipe or device; if that is meant, write to - and redirect it";
    case SAFE_OPEN_NOT_REGULAR:
        return "it is not a regular file";
    default:
        return strerror(errnum);
    }
}
