#include "paths/safe_open.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/statfs.h>

#include "base/alloc.h"
#include "os/fd.h"

enum { MAX_LINKS = 40 }; /* as in the kernel */
#define SEVERAL ((uid_t)-1)

struct path_walk {
    struct safe_open_options how;
    int root, at;
    struct stat root_status, status; /* of those two */
    char *route;
    struct bytes rest; /* of `route` */
    int links;
    uid_t stranger; /* whose links were followed; 0: nobody's */
    bool handed;    /* the last step was a link of /proc's, such as one of our descriptors */
};

bool safe_open_is_untrusted_user(uid_t user) {
    const char *sudo = geteuid() == 0 ? getenv("SUDO_UID") : NULL;
    int64_t caller = 0;
    return user != 0 && user != geteuid() && !(sudo && bytes_to_int(bytes_of(sudo), &caller) && caller == user);
}

static bool refuse(int number) {
    errno = number;
    return false;
}

static bool hold(int *held, struct stat *status, int descriptor) {
    if (descriptor < 0)
        return false;
    fd_cleanup(held);
    *held = descriptor;
    return fstat(descriptor, status) == 0;
}

static bool move_to(struct path_walk *trip, int descriptor) {
    if (!hold(&trip->at, &trip->status, descriptor))
        return false;
    mode_t needed = S_ISDIR(trip->status.st_mode) ? S_IXOTH : S_IROTH;
    return !trip->stranger || trip->status.st_uid == trip->stranger || trip->status.st_mode & needed ||
           refuse(SAFE_OPEN_UNTRUSTED_LINK);
}

static int copy_of(int descriptor) {
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

/* A container's root may be a stranger to us, and yet has made all its links. */
static void note_owner(struct path_walk *trip, uid_t owner) {
    if (safe_open_is_untrusted_user(owner) && owner != trip->root_status.st_uid)
        trip->stranger = !trip->stranger || trip->stranger == owner ? owner : SEVERAL;
}

/* Only the kernel can follow these. They lead anywhere, so a process's own paths get none. */
static bool follow_in_proc(struct path_walk *trip, const char *name, uid_t owner) {
    bool is_root = strcmp(name, "root") == 0;
    if (trip->how.pid)
        return refuse(ELOOP);
    if (!is_root)
        note_owner(trip, owner);
    trip->handed = true;
    return move_to(trip, openat(trip->at, name, O_PATH | O_CLOEXEC)) &&
           (!is_root || hold(&trip->root, &trip->root_status, copy_of(trip->at)));
}

static bool follow(struct path_walk *trip, int link, const char *name, uid_t owner) {
    struct statfs system;
    if (++trip->links > MAX_LINKS)
        return refuse(ELOOP);
    if (fstatfs(link, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
        return follow_in_proc(trip, name, owner);
    char target[PATH_MAX];
    ssize_t length = readlinkat(link, "", target, sizeof target);
    if (length <= 0)
        return false;
    note_owner(trip, owner);
    char *passed = trip->route;
    trip->route = xasprintf("%.*s/%.*s", (int)length, target, BYTES_ARG(trip->rest));
    trip->rest = bytes_of(trip->route);
    free(passed);
    return *target != '/' || move_to(trip, copy_of(trip->root));
}

static bool step(struct path_walk *trip) {
    AUTO_FREE char *name = bytes_dup(bytes_cut(&trip->rest, '/'));
    bool at_root = trip->status.st_dev == trip->root_status.st_dev && trip->status.st_ino == trip->root_status.st_ino;
    if (!*name || (at_root && strcmp(name, "..") == 0))
        return true;
    struct stat status;
    AUTO_CLOSE int next = openat(trip->at, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (next < 0 || fstat(next, &status) != 0)
        return false;
    trip->handed = false;
    if (S_ISLNK(status.st_mode) && (trip->rest.length || !trip->how.no_follow))
        return follow(trip, next, name, status.st_uid);
    return move_to(trip, fd_take(&next));
}

static int open_start(pid_t pid, const char *name, const char *ours) {
    AUTO_FREE char *path = pid ? xasprintf("/proc/%d/%s", pid, name) : xstrdup(ours);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int travel(struct path_walk *trip, const char *path) {
    trip->root = trip->at = -1;
    trip->route = xstrdup(path);
    trip->rest = bytes_of(trip->route);
    bool going = (*path || refuse(ENOENT)) &&
                 hold(&trip->root, &trip->root_status, open_start(trip->how.pid, "root", "/")) &&
                 move_to(trip, *path == '/' ? copy_of(trip->root) : open_start(trip->how.pid, "cwd", "."));
    while (going && trip->rest.length)
        going = step(trip);
    /* That anyone may enter a folder says nothing of what is in it. */
    if (going && trip->stranger && S_ISDIR(trip->status.st_mode) && trip->status.st_uid != trip->stranger)
        going = refuse(SAFE_OPEN_UNTRUSTED_LINK);
    free(trip->route);
    fd_cleanup(&trip->root);
    AUTO_CLOSE int end = trip->at;
    return going ? fd_take(&end) : -1;
}

int safe_open_path(struct safe_open_options how, const char *path, struct stat *status) {
    struct path_walk trip = {.how = how};
    int place = travel(&trip, path);
    *status = trip.status;
    return place;
}

char *safe_open_fd_path(int descriptor, const char *otherwise) {
    AUTO_FREE char *name = xasprintf("/proc/self/fd/%d", descriptor);
    return access(name, F_OK) == 0 ? TAKE(name) : xstrdup(otherwise);
}

static int reopen(int place, const char *path, int flags) {
    AUTO_FREE char *name = safe_open_fd_path(place, path);
    return open(name, flags | O_CLOEXEC | O_NOCTTY);
}

/* Without O_NONBLOCK, whoever holds a lease on the file could keep us waiting. */
int safe_open_reopen(int place, const char *path) {
    AUTO_CLOSE int held = place;
    struct stat status;
    bool is_file = held >= 0 && fstat(held, &status) == 0 && (S_ISREG(status.st_mode) || refuse(SAFE_OPEN_NOT_REGULAR));
    return is_file ? reopen(held, path, O_RDONLY | O_NONBLOCK) : -1;
}

int safe_open_file(struct safe_open_options how, const char *path) {
    return safe_open_reopen(safe_open_path(how, path, &(struct stat){0}), path);
}

static int find_stream(const char *path) {
    struct path_walk trip = {0};
    AUTO_CLOSE int place = travel(&trip, path);
    bool is_ours =
        place >= 0 && (!trip.stranger || refuse(SAFE_OPEN_UNTRUSTED_LINK)) &&
        (trip.handed || !safe_open_is_untrusted_user(trip.status.st_uid) || refuse(SAFE_OPEN_UNTRUSTED_PIPE));
    return is_ours ? fd_take(&place) : -1;
}

bool safe_open_pipe_is_allowed(const char *path) {
    AUTO_CLOSE int place = find_stream(path);
    return place >= 0;
}

int safe_open_pipe(const char *path) {
    AUTO_CLOSE int place = find_stream(path);
    return place < 0 ? -1 : reopen(place, path, O_WRONLY);
}

const char *safe_open_strerror(int number) {
    switch (number) {
    case SAFE_OPEN_UNTRUSTED_LINK:
        return "another user's link leads to what is not theirs; if that is meant, give the path without the link";
    case SAFE_OPEN_UNTRUSTED_PIPE:
        return "it is another user's pipe or device; if that is meant, write to - and redirect it";
    case SAFE_OPEN_NOT_REGULAR:
        return "it is not a regular file";
    default:
        return strerror(number);
    }
}
