/* The kernel's TCP tables, and the descriptors by which a process holds their sockets. */
#pragma once

#include <netinet/in.h>

#include "base/bytes.h"

enum { TCP_TABLE_LISTENING = 10, TCP_TABLE_STATES = 12 };

struct tcp_socket {
    struct in6_addr address; /* the local one, with IPv4 mapped */
    uint16_t port;
    unsigned state;
    uid_t uid;
    uint64_t inode;
    uint64_t receive_queue; /* for a listener, the connections that wait to be accepted */
};

/* Returns whether to go on with this table. Its listeners come first. */
typedef bool tcp_table_visitor(void *context, const struct tcp_socket *socket);

/* Visits the IPv4 and the IPv6 table of a process's network namespace; ours for 0. */
void tcp_table_visit(pid_t pid, tcp_table_visitor *visit, void *context);

/* What a descriptor in /proc/PID/fd stands for, without touching it: "/var/log/x", "socket:[7]". Empty if closed. */
struct bytes procfs_read_fd_link(int folder, int descriptor, char *room, size_t size);

/* Whether that description of any of a process's first descriptors matches. */
bool procfs_any_fd_matches(pid_t pid, bool (*matches)(void *context, struct bytes description), void *context);

/* The 7 in "socket:[7]", or 0. */
uint64_t procfs_socket_inode(struct bytes description);
