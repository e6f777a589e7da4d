#include "sources/dotnet/diagnostics_socket.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/interner.h"
#include "base/vec.h"
#include "io/stream.h"
#include "paths/safe_open.h"
#include "system/procfs.h"

#define PROCESS_ENDED "the process has ended"

/* The diagnostics sockets in a network namespace, and the one among them that the process holds. */
struct socket_search {
    struct interner *inodes;
    VEC(const char *) paths;
    const char *found;
};

/* "0000000000000000: 00000002 00000000 00010000 0001 01 1905300 /tmp/dotnet-diagnostic-7-1188095-socket" */
static void list_listeners(struct arena *arena, pid_t pid, struct socket_search *search) {
    AUTO(stream) table = NULL;
    AUTO(error) err = stream_open(arena_printf(arena, "/proc/%d/net/unix", pid), &table);
    if (err)
        return;
    for (struct bytes line; stream_line(table, &line);) {
        struct bytes words[7];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = bytes_word(&line);
        struct bytes path = bytes_trim(line);
        int64_t inode = 0;
        bool is_listening = bytes_is(words[3], "00010000");
        if (is_listening && bytes_to_int(words[6], &inode) &&
            bytes_starts_with(bytes_base_name(path), "dotnet-diagnostic-"))
            *vec_at(&search->paths, interner_add(search->inodes, KEY_OF(inode))) = arena_copy(arena, path);
    }
}

static bool is_listed(void *context, struct bytes link) {
    struct socket_search *search = context;
    uint64_t inode = procfs_socket_inode(link);
    uint32_t id = interner_find(search->inodes, KEY_OF(inode));
    if (id >= search->paths.count)
        return false;
    search->found = search->paths.items[id];
    return true;
}

static const char *find_path(struct arena *arena, pid_t pid) {
    AUTO(interner) inodes = interner_new();
    struct socket_search search = {.inodes = inodes};
    list_listeners(arena, pid, &search);
    procfs_any_fd_matches(pid, is_listed, &search);
    vec_free(&search.paths);
    return search.found;
}

static struct error *open_socket(struct diagnostics_socket *diagnostics, const char *path, double uid) {
    struct stat file;
    diagnostics->path_fd = safe_open_path((struct safe_open_options){diagnostics->pid, .no_follow = true}, path, &file);
    if (diagnostics->path_fd < 0 && errno == ENOENT)
        return error_new("its diagnostics socket %s has been deleted, and only a restart brings it back", path);
    if (diagnostics->path_fd < 0)
        return error_new("its diagnostics socket %s can't be reached: %s", path, safe_open_strerror(errno));
    if (!S_ISSOCK(file.st_mode) || file.st_uid != uid)
        return error_new("%s is no longer its own diagnostics socket, and is left alone", path);
    return NULL;
}

struct error *diagnostics_socket_find(pid_t pid, struct diagnostics_socket *diagnostics) {
    AUTO(arena) arena = arena_new();
    *diagnostics = (struct diagnostics_socket){pid, -1};
    double uid = procfs_uid(pid);
    struct stat root;
    if (stat(arena_printf(arena, "/proc/%d/root", pid), &root) != 0) {
        if (errno == ENOENT || errno == ESRCH)
            return error_new(PROCESS_ENDED);
        if (uid == geteuid() || geteuid() == 0)
            return error_new("its diagnostics socket can't be looked for without CAP_SYS_PTRACE");
        return error_new("its diagnostics socket belongs to another user (uid %.0f); run as that user, or as root",
                         uid);
    }
    const char *path = find_path(arena, pid);
    if (!path)
        return error_new("its .NET diagnostics are turned off, or it can't write to its TMPDIR; start it without "
                         "DOTNET_EnableDiagnostics=0 or DOTNET_EnableDiagnostics_IPC=0, and with a writable TMPDIR");
    struct error *err = open_socket(diagnostics, path, uid);
    if (err)
        diagnostics_socket_release(diagnostics);
    return err;
}

void diagnostics_socket_release(struct diagnostics_socket *diagnostics) {
    if (diagnostics->path_fd >= 0)
        close(diagnostics->path_fd);
    diagnostics->path_fd = -1;
}

static struct error *connect_to(const struct diagnostics_socket *diagnostics, int fd) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", diagnostics->path_fd);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        if (errno == ECONNREFUSED)
            return error_new(PROCESS_ENDED);
        return error_from_errno(errno, "its diagnostics socket takes no connection");
    }
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    if (peer.pid != diagnostics->pid)
        return error_new("another process listens on its diagnostics socket, and is left alone");
    return NULL;
}

struct error *diagnostics_socket_connect(const struct diagnostics_socket *diagnostics, int *fd) {
    *fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct error *err = connect_to(diagnostics, *fd);
    if (err && *fd >= 0)
        close(*fd);
    return err;
}
