/* Reads the kernel's TCP socket tables, /proc/net/tcp and tcp6. */
#pragma once

#include <netinet/in.h>

#include "base/bytes.h"

enum { TCP_TABLE_LISTENING = 10, TCP_TABLE_STATES = 12 };

struct tcp_socket {
    struct in6_addr address; /* the local address; IPv4 is mapped into IPv6 */
    uint16_t port;
    unsigned state;
    uid_t uid;
    uint64_t inode;
    uint64_t receive_queue; /* for a listener, the connections that wait to be accepted */
};

/* Returns whether to continue with this table. A table has its listening sockets first. */
typedef bool tcp_table_visitor(void *context, const struct tcp_socket *socket);

/* Visits the IPv4 and the IPv6 table of a process's network namespace, or of ours if `pid` is 0. */
void tcp_table_visit(pid_t pid, tcp_table_visitor *visit, void *context);
