#include "system/listener.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "system/procfs.h"
#include "system/runtime_detect.h"

#include "system/tcp_table.h"

static const char *const forwarders[] = {
    "autossh",
    "boundary",
    "cloudflared",
    "conmon",
    "docker-proxy",
    "dropbear",
    "envoy",
    "ghostunnel",
    "gvproxy",
    "haproxy",
    "httpd",
    "apache2",
    "k9s",
    "kubectl",
    "nc",
    "nc.openbsd",
    "nc.traditional",
    "ncat",
    "nginx",
    "oc",
    "pasta",
    "pasta.avx2",
    "rinetd",
    "rootlesskit",
    "rootlessport",
    "session-manager-plugin",
    "slirp4netns",
    "socat",
    "ssh",
    "sshd",
    "sshd-session",
    "stunnel",
    "stunnel4",
    "systemd",
    "systemd-socket-proxyd",
    "tsh",
    "xinetd",
};

static bool describe(pid_t pid, struct listener_process *listener) {
    struct procfs_task task;
    if (!procfs_read_task(pid, 0, &task))
        return false;
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
    AUTO_FREE char *program = procfs_program_name(pid, task.name);
    struct bytes name = bytes_of(program);
    if (bytes_ends_with(name, " (deleted)"))
        name.length -= strlen(" (deleted)");

    struct blocking_call_runner runner = {0};
    struct blocking_call call = {.path = link};
    blocking_call_run_all(&runner, runtime_detect_go, &call, 1);
    blocking_call_runner_release(&runner);

    *listener = (struct listener_process){.pid = pid, .is_go = call.length > 0};
    snprintf(listener->executable, sizeof listener->executable, "%.*s", BYTES_ARG(name));
    for (size_t i = 0; i < COUNT_OF(forwarders); i++)
        if (bytes_is(name, forwarders[i]) || strcmp(task.name, forwarders[i]) == 0)
            listener->is_forwarder = true;
    return true;
}

static bool is_socket(void *inode, struct bytes description) {
    return procfs_socket_inode(description) == *(uint64_t *)inode;
}

/* With socket activation, systemd has the socket open as well as the service. So a forwarder does not end the search.
 */
static bool find_holder(uint64_t inode, struct listener_process *listener) {
    AUTO_DIR processes = opendir("/proc");
    bool found = false;
    for (int pid; procfs_next_id(processes, &pid);) {
        if (!procfs_any_fd_matches(pid, is_socket, &inode) || !describe(pid, listener))
            continue;
        found = true;
        if (!listener->is_forwarder)
            break;
    }
    return found;
}

static bool is_any_ipv4(const struct in6_addr *address) {
    return IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr32[3] == INADDR_ANY;
}

/* The kernel prefers a socket bound to the exact address, then to the IPv4 wildcard, and then to the IPv6 wildcard,
 * which accepts both families. */
enum bind_match { MATCH_NONE, MATCH_IPV6_ANY, MATCH_IPV4_ANY, MATCH_EXACT };

static enum bind_match match_rank(const struct in6_addr *bound, const struct in6_addr *wanted) {
    if (IN6_ARE_ADDR_EQUAL(bound, wanted))
        return MATCH_EXACT;
    if (is_any_ipv4(bound) && IN6_IS_ADDR_V4MAPPED(wanted))
        return MATCH_IPV4_ANY;
    if (IN6_IS_ADDR_UNSPECIFIED(bound))
        return MATCH_IPV6_ANY;
    return MATCH_NONE;
}

struct listener_search {
    struct in6_addr address;
    uint16_t port;
    enum bind_match rank; /* of the best socket so far */
    uint64_t inode;
    uid_t uid;
};

static bool visit_listener(void *context, const struct tcp_socket *socket) {
    struct listener_search *search = context;
    if (socket->state != TCP_TABLE_LISTENING)
        return false;
    if (socket->port == search->port && match_rank(&socket->address, &search->address) > search->rank) {
        search->rank = match_rank(&socket->address, &search->address);
        search->inode = socket->inode;
        search->uid = socket->uid;
    }
    return true;
}

static bool parse_address(const char *text, struct in6_addr *address) {
    *address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    if (inet_pton(AF_INET, text, &address->s6_addr32[3]) == 1)
        return true;
    return inet_pton(AF_INET6, text, address) == 1;
}

static bool is_same_address(const struct sockaddr *assigned, const struct in6_addr *address) {
    if (assigned->sa_family == AF_INET) {
        const struct sockaddr_in *ipv4 = (const void *)assigned;
        return IN6_IS_ADDR_V4MAPPED(address) && ipv4->sin_addr.s_addr == address->s6_addr32[3];
    }
    const struct sockaddr_in6 *ipv6 = (const void *)assigned;
    return assigned->sa_family == AF_INET6 && IN6_ARE_ADDR_EQUAL(&ipv6->sin6_addr, address);
}

static bool is_local_address(const struct in6_addr *address) {
    if (IN6_IS_ADDR_UNSPECIFIED(address) || is_any_ipv4(address))
        return true;
    if (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == IN_LOOPBACKNET)
        return true;
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0)
        return false;
    bool found = false;
    for (const struct ifaddrs *interface = interfaces; interface && !found; interface = interface->ifa_next)
        found = interface->ifa_addr && is_same_address(interface->ifa_addr, address);
    freeifaddrs(interfaces);
    return found;
}

static bool find_socket(const char *address, struct listener_search *search) {
    if (!parse_address(address, &search->address) || !is_local_address(&search->address))
        return false;
    tcp_table_visit(0, visit_listener, search);
    return search->inode != 0;
}

bool listener_find_tcp(const char *address, uint16_t port, struct listener_process *listener) {
    struct listener_search search = {.port = port};
    return find_socket(address, &search) && find_holder(search.inode, listener);
}

bool listener_find_tcp_uid(const char *address, uint16_t port, uid_t *uid) {
    struct listener_search search = {.port = port};
    bool found = find_socket(address, &search);
    *uid = search.uid;
    return found;
}

/* /proc/net/unix has the path as it was bound, which may be relative or inside a container. So this connects, and
 * reads the peer's credentials. */
bool listener_find_unix(const char *path, struct listener_process *listener) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return false;
    memcpy(address.sun_path, path, strlen(path) + 1);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    close(fd);
    return peer.pid > 0 && describe(peer.pid, listener);
}

static bool add_if_on_loopback(void *context, const struct tcp_socket *socket) {
    loopback_ports *ports = context;
    struct in6_addr loopback;
    parse_address("127.0.0.1", &loopback);
    if (socket->state != TCP_TABLE_LISTENING)
        return false;
    if (match_rank(&socket->address, &loopback) != MATCH_NONE)
        vec_push(ports, (struct loopback_port){socket->port, "127.0.0.1"});
    else if (IN6_IS_ADDR_LOOPBACK(&socket->address))
        vec_push(ports, (struct loopback_port){socket->port, "[::1]"});
    return true;
}

static int compare_ports(const void *left, const void *right) {
    const struct loopback_port *a = left, *b = right;
    if (a->port != b->port)
        return COMPARE(a->port, b->port);
    return strcmp(a->host, b->host);
}

void listener_list_loopback_ports(loopback_ports *ports) {
    AUTO_FREE loopback_ports found = {0};
    tcp_table_visit(0, add_if_on_loopback, &found);
    vec_sort(&found, compare_ports);
    vec_each(port, &found) {
        if (port == found.items || port[-1].port != port->port)
            vec_push(ports, *port);
    }
}
