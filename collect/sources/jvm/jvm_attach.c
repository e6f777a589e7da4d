#include "sources/jvm/jvm_attach.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "os/fd.h"
#include "paths/safe_open.h"
#include "sources/jvm/jvm_counters.h"
#include "system/proc_maps.h"
#include "system/procfs.h"
#include "system/runtime_detect.h"

struct process_owner {
    uid_t uid;
    gid_t gid;
};

/* The effective ids. False once the process has ended. */
static bool read_owner(pid_t pid, struct process_owner *owner) {
    AUTO(arena) arena = arena_new();
    struct bytes status = procfs_read(arena, "/proc/%d/status", pid);
    double uid = procfs_number(procfs_line(status, "Uid"), 1);
    double gid = procfs_number(procfs_line(status, "Gid"), 1);
    if (isnan(uid) || isnan(gid))
        return false;
    *owner = (struct process_owner){(uid_t)uid, (gid_t)gid};
    return true;
}

/* An O_PATH fd, or -1. */
static int open_socket_file(pid_t pid) {
    AUTO_FREE char *path = xasprintf("/tmp/.java_pid%d", procfs_namespace_pid(pid));
    struct stat file;
    AUTO_CLOSE int fd = safe_open_path((struct safe_open_options){pid, .no_follow = true}, path, &file);
    if (fd < 0 || !S_ISSOCK(file.st_mode) || file.st_uid != procfs_uid(pid))
        return -1;
    return fd_take(&fd);
}

/* A JVM that was killed leaves its socket file, and in a container the next one has the same pid. So the thread that
 * listens has to be there too. */
bool jvm_attach_is_listening(pid_t pid) {
    AUTO_CLOSE int file = open_socket_file(pid);
    return file >= 0 && runtime_detect_thread(pid, "Attach Listener");
}

static bool catches_sigquit(struct arena *arena, pid_t pid) {
    struct bytes line = procfs_line(procfs_read(arena, "/proc/%d/status", pid), "SigCgt");
    uint64_t caught = 0;
    return bytes_to_hex(bytes_word(&line), &caught) && caught >> (SIGQUIT - 1) & 1;
}

/* A program that embeds a JVM may have replaced HotSpot's signal handler. The `java` launcher does not. */
static bool runs_under_launcher(pid_t pid) {
    bool has_launcher = false;
    bool has_jvm = false;
    AUTO(proc_maps) maps = proc_maps_open(pid, 0);
    for (struct proc_mapping mapping; proc_maps_next(maps, &mapping);) {
        if (bytes_contains(mapping.path, "/libjli.so"))
            has_launcher = true;
        if (bytes_contains(mapping.path, "/libjvm.so"))
            has_jvm = true;
    }
    return has_launcher && has_jvm;
}

/* For a JVM without counters. The flag may also be in JAVA_TOOL_OPTIONS. */
static bool has_flag(struct arena *arena, pid_t pid, const char *flag) {
    return bytes_contains(procfs_read(arena, "/proc/%d/cmdline", pid), flag) ||
           bytes_contains(procfs_read(arena, "/proc/%d/environ", pid), flag);
}

struct error *jvm_attach_check(pid_t pid) {
    AUTO(arena) arena = arena_new();
    struct procfs_task task;
    struct process_owner owner;
    struct stat root;
    if (!procfs_read_if_alive(pid, &task) || !read_owner(pid, &owner))
        return error_new("the process has ended");
    if (geteuid() != 0 && geteuid() != owner.uid)
        return error_new("the JVM belongs to another user (uid %u); run as that user, or as root", owner.uid);
    if (stat(arena_printf(arena, "/proc/%d/root", pid), &root) != 0)
        return error_new("the JVM's /tmp can't be reached without CAP_SYS_PTRACE");
    if (task.state == 'T' || task.state == 't')
        return error_new("the JVM is stopped");
    if (jvm_attach_is_listening(pid))
        return NULL;

    AUTO_CLOSE int counters_fd = jvm_counters_open(pid);
    struct jvm_counters counters;
    bool has_counters = jvm_counters_read(counters_fd, &counters);
    bool is_off = has_counters ? counters.attach_is_off : has_flag(arena, pid, "+DisableAttachMechanism");
    if (is_off)
        return error_new("the JVM's attach mechanism is off; start it without -XX:+DisableAttachMechanism");
    if (!runs_under_launcher(pid))
        return error_new("the JVM is embedded in another program, which may take SIGQUIT for itself; start it with "
                         "-XX:+StartAttachListener");
    if (!catches_sigquit(arena, pid))
        return error_new("the JVM has no attach socket in /tmp and does not handle SIGQUIT, as with -Xrs");
    if ((has_counters && !counters.is_started) || !runtime_detect_thread(pid, "Signal Dispatch"))
        return error_new("the JVM is still starting; try again in a moment");
    return NULL;
}

static struct error *create_trigger(struct jvm_attach *attach, struct process_owner owner) {
    struct stat directory;
    AUTO_CLOSE int tmp_fd = safe_open_path((struct safe_open_options){.pid = attach->pid}, "/tmp", &directory);
    if (tmp_fd < 0)
        return error_new("the JVM's /tmp can't be reached: %s", safe_open_strerror(errno));
    AUTO_FREE char *name = xasprintf(".attach_pid%d", procfs_namespace_pid(attach->pid));
    unlinkat(tmp_fd, name, 0); /* one that was left behind may have the wrong owner */
    AUTO_CLOSE int fd = openat(tmp_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_from_errno(errno, "attaching needs a writable /tmp in the JVM's file system");
    attach->trigger = TAKE(name);
    attach->tmp_fd = fd_take(&tmp_fd);
    if (geteuid() != owner.uid && fchown(fd, owner.uid, owner.gid) != 0)
        return error_from_errno(errno, "the attach file can't be given to the JVM's user");
    return NULL;
}

struct error *jvm_attach_request(struct jvm_attach *attach) {
    struct process_owner owner;
    if (!read_owner(attach->pid, &owner))
        return error_new("the process has ended");
    struct error *err = jvm_attach_check(attach->pid);
    if (err || jvm_attach_is_listening(attach->pid))
        return err;
    err = create_trigger(attach, owner);
    if (!err && kill(attach->pid, SIGQUIT) != 0)
        err = error_from_errno(errno, "the JVM can't be signalled");
    if (err)
        jvm_attach_remove_trigger(attach);
    return err;
}

void jvm_attach_remove_trigger(struct jvm_attach *attach) {
    if (!attach->trigger)
        return;
    unlinkat(attach->tmp_fd, attach->trigger, 0);
    close(attach->tmp_fd);
    free(TAKE(attach->trigger));
}

static int connect_socket(int fd, const struct sockaddr_un *address) {
    if (connect(fd, (const struct sockaddr *)address, sizeof *address) != 0)
        return errno;
    return 0;
}

/* Returns 0 or an errno. Java 8 rejects a connection from root, and inside a user namespace our root is nobody. So a
 * child process switches to the JVM's ids, and connects the socket that it shares with us. */
static int connect_as(struct process_owner owner, int fd, const struct sockaddr_un *address) {
    if (geteuid() != 0 || (owner.uid == 0 && owner.gid == getegid()))
        return connect_socket(fd, address);
    pid_t child = fork();
    if (child == 0) {
        if (setegid(owner.gid) != 0)
            _exit(errno);
        if (seteuid(owner.uid) != 0)
            _exit(errno);
        _exit(connect_socket(fd, address));
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

struct error *jvm_attach_connect(pid_t pid, int *fd) {
    struct process_owner owner;
    if (!read_owner(pid, &owner))
        return error_new("the process has ended");
    AUTO_CLOSE int file = open_socket_file(pid);
    if (file < 0)
        return error_new("the JVM's attach socket is gone from /tmp");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int errnum = connection < 0 ? errno : connect_as(owner, connection, &address);
    if (errnum)
        return error_from_errno(errnum, "the JVM's attach socket takes no connection");

    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != pid)
        return error_new("another process listens on the JVM's attach socket, and is left alone");
    *fd = fd_take(&connection);
    return NULL;
}
