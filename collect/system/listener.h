/* Finds the process that listens on a TCP address or a Unix socket of this machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/vec.h"

struct listener_process {
    pid_t pid;
    char executable[256]; /* its base name */
    bool is_go;
    bool is_forwarder; /* ssh, kubectl, socat, docker-proxy, nginx and the like: the service is somewhere else */
};

/* `address` is the numeric address that was connected to: IPv4, or IPv6 without brackets. Returns false if it is not
 * local, if nothing listens there, or if the process is another user's and we are not root. */
bool listener_find_tcp(const char *address, uint16_t port, struct listener_process *listener);
bool listener_find_unix(const char *path, struct listener_process *listener);

/* Finds the user who created the listening socket. That needs no privilege. */
bool listener_find_tcp_uid(const char *address, uint16_t port, uid_t *uid);

struct loopback_port {
    uint16_t port;
    const char *host; /* "127.0.0.1", or "[::1]" if only that reaches it */
};
typedef VEC(struct loopback_port) loopback_ports;

/* Appends the TCP ports that can be reached on loopback, each once, in ascending order. */
void listener_list_loopback_ports(loopback_ports *ports);
