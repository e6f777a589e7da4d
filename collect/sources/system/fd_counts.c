#include "sources/system/fd_counts.h"

#include <math.h>
#include <sys/stat.h>

#include "base/interner.h"
#include "sources/system/tcp_table.h"

/* Beyond these, looking would cost the machine more than the answer is worth. */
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
    struct fd_counts *descriptors = xmalloc(sizeof *descriptors);
    *descriptors = (struct fd_counts){.socket_inodes = interner_new(), .network_namespaces = interner_new()};
    return descriptors;
}

void fd_counts_free(struct fd_counts *descriptors) {
    interner_free(descriptors->socket_inodes);
    interner_free(descriptors->network_namespaces);
    vec_free(&descriptors->namespace_pids);
    free(descriptors);
}

static void examine_fd(struct fd_counts *descriptors, int folder, int fd) {
    char room[64];
    struct bytes description = procfs_read_fd_link(folder, fd, room, sizeof room);
    size_t type = 0;
    while (!bytes_starts_with(description, fd_types[type].prefix))
        type++;
    descriptors->by_type[type]++;
    uint64_t inode = procfs_socket_inode(description);
    if (inode)
        interner_add(descriptors->socket_inodes, KEY_OF(inode));
}

static void add_network_namespace(struct fd_counts *descriptors, pid_t pid) {
    AUTO_FREE char *path = xasprintf("/proc/%d/ns/net", pid);
    struct stat status = {0};
    if (stat(path, &status) != 0 && descriptors->namespace_pids.count)
        return;
    if (interner_add(descriptors->network_namespaces, KEY_OF(status.st_ino)) == descriptors->namespace_pids.count)
        vec_push(&descriptors->namespace_pids, pid);
}

double fd_counts_add_process(struct fd_counts *descriptors, pid_t pid) {
    AUTO_FREE char *path = xasprintf("/proc/%d/fd", pid);
    AUTO_DIR folder = opendir(path);
    if (!folder)
        return NAN;
    descriptors->any_readable = true;
    add_network_namespace(descriptors, pid);
    double before = descriptors->open;
    for (int fd; procfs_next_id(folder, &fd);)
        if (++descriptors->open <= MAX_FDS_EXAMINED)
            examine_fd(descriptors, dirfd(folder), fd);
    return descriptors->open - before;
}

struct tcp_counts {
    const struct interner *inodes;
    size_t examined;
    double by_state[TCP_TABLE_STATES], unaccepted;
};

static bool count_socket(void *context, const struct tcp_socket *socket) {
    struct tcp_counts *counts = context;
    if (interner_find(counts->inodes, KEY_OF(socket->inode)) != INTERNER_NOT_FOUND) {
        counts->by_state[socket->state]++;
        if (socket->state == TCP_TABLE_LISTENING)
            counts->unaccepted += (double)socket->receive_queue;
    }
    return ++counts->examined < MAX_SOCKETS_EXAMINED;
}

static void describe_tcp(const struct fd_counts *descriptors, cJSON *object) {
    struct tcp_counts counts = {.inodes = descriptors->socket_inodes};
    vec_each(pid, &descriptors->namespace_pids)
        tcp_table_visit(*pid, count_socket, &counts);
    cJSON *tcp = cJSON_AddObjectToObject(object, "tcp");
    for (size_t state = 1; state < TCP_TABLE_STATES; state++)
        if (counts.by_state[state] > 0)
            procfs_add_number(tcp, tcp_states[state], counts.by_state[state]);
    procfs_add_number(tcp, "unaccepted", counts.unaccepted);
    if (counts.examined >= MAX_SOCKETS_EXAMINED)
        cJSON_AddTrueToObject(tcp, "partial");
}

void fd_counts_describe(const struct fd_counts *descriptors, cJSON *object) {
    if (!descriptors->any_readable)
        return;
    cJSON *counts = cJSON_AddObjectToObject(object, "descriptors");
    procfs_add_number(counts, "open", descriptors->open);
    for (size_t type = 0; type < COUNT_OF(fd_types); type++)
        procfs_add_number(counts, fd_types[type].key, descriptors->by_type[type]);
    if (descriptors->open > MAX_FDS_EXAMINED)
        cJSON_AddTrueToObject(counts, "partial");
    if (interner_count(descriptors->socket_inodes))
        describe_tcp(descriptors, object);
}
