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
#include "sources/system/procfs.h"
#include "sources/system/tcp_table.h"

#define ENDED "the process has ended"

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
    for (struct bytes line, words[7]; !err && stream_line(table, &line);) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = bytes_word(&line);
        struct bytes path = bytes_trim(line);
        int64_t inode = 0;
        if (bytes_is(words[3], "00010000") && bytes_to_int(words[6], &inode) &&
            bytes_starts_with(bytes_base_name(path), "dotnet-diagnostic-"))
            *vec_at(&search->paths, interner_add(search->inodes, KEY_OF(inode))) = arena_copy(arena, path);
    }
}

static bool is_listed(void *context, struct bytes description) {
    struct socket_search *search = context;
    uint64_t inode = procfs_socket_inode(description);
    uint32_t id = interner_find(search->inodes, KEY_OF(inode));
    search->found = id < search->paths.count ? search->paths.items[id] : NULL;
    return search->found;
}

static const char *find_path(struct arena *arena, pid_t pid) {
    AUTO(interner) inodes = interner_new();
    struct socket_search search = {.inodes = inodes};
    list_listeners(arena, pid, &search);
    procfs_any_fd_matches(pid, is_listed, &search);
    vec_free(&search.paths);
    return search.found;
}

static struct error *open_socket(struct diagnostics_socket *diagnostics, const char *path, double user) {
    struct stat file;
    diagnostics->path_fd = safe_open_path((struct safe_open_options){diagnostics->pid, .no_follow = true}, path, &file);
    if (diagnostics->path_fd < 0 && errno == ENOENT)
        return error_new("its diagnostics socket %s has been deleted, and only a restart brings it back", path);
    if (diagnostics->path_fd < 0)
        return error_new("its diagnostics socket %s can't be reached: %s", path, safe_open_strerror(errno));
    if (!S_ISSOCK(file.st_mode) || file.st_uid != user)
        return error_new("%s is no longer its own diagnostics socket, and is left alone", path);
    return NULL;
}

struct error *diagnostics_socket_find(pid_t pid, struct diagnostics_socket *diagnostics) {
    AUTO(arena) arena = arena_new();
    *diagnostics = (struct diagnostics_socket){pid, -1};
    double user = procfs_uid(pid);
    struct stat root;
    if (stat(arena_printf(arena, "/proc/%d/root", pid), &root) != 0) {
        if (errno == ENOENT || errno == ESRCH)
            return error_new(ENDED);
        if (user == geteuid() || geteuid() == 0)
            return error_new("its diagnostics socket can't be looked for without CAP_SYS_PTRACE");
        return error_new("its diagnostics socket belongs to another user (uid %.0f); run as that user, or as root",
                         user);
    }
    const char *path = find_path(arena, pid);
    if (!path)
        return error_new("its .NET diagnostics are turned off, or it can't write to its TMPDIR; start it without "
                         "DOTNET_EnableDiagnostics=0 or DOTNET_EnableDiagnostics_IPC=0, and with a writable TMPDIR");
    struct error *err = open_socket(diagnostics, path, user);
    if (err)
        diagnostics_socket_release(diagnostics);
    return err;
}

void diagnostics_socket_release(struct diagnostics_socket *diagnostics) {
    if (diagnostics->path_fd >= 0)
        close(diagnostics->path_fd);
    diagnostics->path_fd = -1;
}

static struct error *connect_to(const struct diagnostics_socket *diagnostics, int connection) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", diagnostics->path_fd);
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0)
        return errno == ECONNREFUSED ? error_new(ENDED)
                                     : error_from_errno(errno, "its diagnostics socket takes no connection");
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    return peer.pid == diagnostics->pid
               ? NULL
               : error_new("another process listens on its diagnostics socket, and is left alone");
}

struct error *diagnostics_socket_connect(const struct diagnostics_socket *diagnostics, int *connection) {
    *connection = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct error *err = connect_to(diagnostics, *connection);
    if (err && *connection >= 0)
        close(*connection);
    return err;
}
