#include "system/fd_counts.h"

#include <math.h>
#include <sys/stat.h>

#include "base/interner.h"
#include "system/tcp_table.h"

/* These limit the cost to the machine. Past them, the counts are marked "partial". */
enum { MAX_FDS_EXAMINED = 20000, MAX_SOCKETS_EXAMINED = 20000 };

static const struct {
    const char *key, *prefix;
} fd_types[] = {
    {"sockets", "socket:"}, {"pipes", "pipe:"}, {"events", "anon_inode:"},
    {"devices", "/dev/"},   {"files", "/"},     {"others", ""},
};

static const char *const tcp_states[TCP_TABLE_STATES] = {
    NULL,        "established", "syn_sent",   "syn_received", "fin_wait_1", "fin_wait_2",
    "time_wait", "closed",      "close_wait", "last_ack",     "listening",  "closing",
};

struct fd_counts {
    bool any_readable;
    double open, by_type[COUNT_OF(fd_types)];
    struct interner *socket_inodes;
    struct interner *network_namespaces;
    VEC(pid_t) namespace_pids; /* a process in each of those */
};

struct fd_counts *fd_counts_new(void) {
    struct fd_counts *counts = xmalloc(sizeof *counts);
    *counts = (struct fd_counts){.socket_inodes = interner_new(), .network_namespaces = interner_new()};
    return counts;
}

void fd_counts_free(struct fd_counts *counts) {
    interner_free(counts->socket_inodes);
    interner_free(counts->network_namespaces);
    vec_free(&counts->namespace_pids);
    free(counts);
}

static void examine_fd(struct fd_counts *counts, int directory_fd, int fd) {
    char buffer[64];
    struct bytes link = procfs_read_fd_link(directory_fd, fd, buffer, sizeof buffer);
    size_t type = 0;
    while (!bytes_starts_with(link, fd_types[type].prefix))
        type++;
    counts->by_type[type]++;
    uint64_t inode = procfs_socket_inode(link);
    if (inode)
        interner_add(counts->socket_inodes, KEY_OF(inode));
}

static void add_network_namespace(struct fd_counts *counts, pid_t pid) {
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/net", pid);
    struct stat status = {0};
    if (stat(path, &status) != 0 && counts->namespace_pids.count)
        return;
    if (interner_add(counts->network_namespaces, KEY_OF(status.st_ino)) == counts->namespace_pids.count)
        vec_push(&counts->namespace_pids, pid);
}

double fd_counts_add_process(struct fd_counts *counts, pid_t pid) {
    AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);
    AUTO_DIR directory = opendir(path);
    if (!directory)
        return NAN;
    counts->any_readable = true;
    add_network_namespace(counts, pid);
    double before = counts->open;
    for (int fd; procfs_next_id(directory, &fd);) {
        counts->open++;
        if (counts->open <= MAX_FDS_EXAMINED)
            examine_fd(counts, dirfd(directory), fd);
    }
    return counts->open - before;
}

struct tcp_counts {
    const struct interner *inodes;
    size_t examined;
    double by_state[TCP_TABLE_STATES], unaccepted;
};

static bool count_socket(void *context, const struct tcp_socket *socket) {
    struct tcp_counts *sockets = context;
    if (interner_find(sockets->inodes, KEY_OF(socket->inode)) != INTERNER_NOT_FOUND) {
        sockets->by_state[socket->state]++;
        if (socket->state == TCP_TABLE_LISTENING)
            sockets->unaccepted += (double)socket->receive_queue;
    }
    sockets->examined++;
    return sockets->examined < MAX_SOCKETS_EXAMINED;
}

static void describe_tcp(const struct fd_counts *counts, cJSON *object) {
    struct tcp_counts sockets = {.inodes = counts->socket_inodes};
    vec_each(pid, &counts->namespace_pids)
        tcp_table_visit(*pid, count_socket, &sockets);
    cJSON *tcp = cJSON_AddObjectToObject(object, "tcp");
    for (size_t state = 1; state < TCP_TABLE_STATES; state++)
        if (sockets.by_state[state] > 0)
            procfs_add_number(tcp, tcp_states[state], sockets.by_state[state]);
    procfs_add_number(tcp, "unaccepted", sockets.unaccepted);
    if (sockets.examined >= MAX_SOCKETS_EXAMINED)
        cJSON_AddTrueToObject(tcp, "partial");
}

void fd_counts_describe(const struct fd_counts *counts, cJSON *object) {
    if (!counts->any_readable)
        return;
    cJSON *summary = cJSON_AddObjectToObject(object, "descriptors");
    procfs_add_number(summary, "open", counts->open);
    for (size_t type = 0; type < COUNT_OF(fd_types); type++)
        procfs_add_number(summary, fd_types[type].key, counts->by_type[type]);
    if (counts->open > MAX_FDS_EXAMINED)
        cJSON_AddTrueToObject(summary, "partial");
    if (interner_count(counts->socket_inodes))
        describe_tcp(counts, object);
}
