/* Who is behind an address on this machine. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "sources/system/procfs.h"
#include "sources/system/runtime.h"
#include "sources/system/sockets.h"
#include "sources/system/system.h"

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

static bool describe(pid_t pid, struct system_listener *listener) {
    struct procfs_task task;
    if (!procfs_read_task(pid, 0, &task))
        return false;
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
    char path[4096];
    ssize_t length = readlink(link, path, sizeof path);
    struct bytes name = length > 0 ? bytes_base_name((struct bytes){path, (size_t)length}) : bytes_of(task.name);
    if (bytes_ends_with(name, " (deleted)"))
        name.length -= strlen(" (deleted)");

    struct prober prober = {0};
    struct probe_call probe = {.path = link};
    probe_all(&prober, runtime_ask_if_go, &probe, 1);
    probe_release(&prober);

    *listener = (struct system_listener){.pid = pid, .is_go = probe.length > 0};
    snprintf(listener->executable, sizeof listener->executable, "%.*s", BYTES_ARG(name));
    for (size_t i = 0; i < COUNT_OF(forwarders); i++)
        listener->is_forwarder |= bytes_is(name, forwarders[i]) || strcmp(task.name, forwarders[i]) == 0;
    return true;
}

static bool is_socket(void *inode, struct bytes description) {
    return sockets_inode(description) == *(uint64_t *)inode;
}

/* With socket activation, systemd holds the socket beside the service. */
static bool find_holder(uint64_t inode, struct system_listener *listener) {
    AUTO_DIR processes = opendir("/proc");
    bool found = false;
    for (int pid; (!found || listener->is_forwarder) && procfs_next_number(processes, &pid);)
        found |= sockets_find_descriptor(pid, is_socket, &inode) && describe(pid, listener);
    return found;
}

static bool is_any_ipv4(const struct in6_addr *address) {
    return IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr32[3] == INADDR_ANY;
}

/* As the kernel chooses: the address itself, then its family's wildcard, then IPv6's, which takes both. */
static int closeness(const struct in6_addr *bound, const struct in6_addr *wanted) {
    if (IN6_ARE_ADDR_EQUAL(bound, wanted))
        return 3;
    return is_any_ipv4(bound) && IN6_IS_ADDR_V4MAPPED(wanted) ? 2 : IN6_IS_ADDR_UNSPECIFIED(bound);
}

struct search {
    struct in6_addr address;
    uint16_t port;
    int closeness;
    uint64_t inode;
    uid_t uid;
};

static bool consider(void *context, const struct tcp_socket *socket) {
    struct search *search = context;
    if (socket->state != SOCKETS_LISTENING)
        return false;
    if (socket->port == search->port && closeness(&socket->address, &search->address) > search->closeness) {
        search->closeness = closeness(&socket->address, &search->address);
        search->inode = socket->inode;
        search->uid = socket->uid;
    }
    return true;
}

static bool parse_address(const char *text, struct in6_addr *address) {
    *address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    return inet_pton(AF_INET, text, &address->s6_addr32[3]) == 1 || inet_pton(AF_INET6, text, address) == 1;
}

static bool is_ours(const struct in6_addr *address) {
    if (IN6_IS_ADDR_V4MAPPED(address) && (address->s6_addr[12] == IN_LOOPBACKNET || is_any_ipv4(address)))
        return true;
    struct ifaddrs *all = NULL;
    bool found = IN6_IS_ADDR_UNSPECIFIED(address);
    if (getifaddrs(&all) != 0)
        return found;
    for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
        const struct sockaddr_in *four = (const void *)each->ifa_addr;
        const struct sockaddr_in6 *six = (const void *)each->ifa_addr;
        if (four && four->sin_family == AF_INET)
            found |= IN6_IS_ADDR_V4MAPPED(address) && four->sin_addr.s_addr == address->s6_addr32[3];
        else if (four && four->sin_family == AF_INET6)
            found |= IN6_ARE_ADDR_EQUAL(&six->sin6_addr, address);
    }
    freeifaddrs(all);
    return found;
}

static bool find_socket(const char *address, struct search *search) {
    if (!parse_address(address, &search->address) || !is_ours(&search->address))
        return false;
    sockets_each(0, consider, search);
    return search->inode != 0;
}

bool system_find_tcp_listener(const char *address, uint16_t port, struct system_listener *listener) {
    struct search search = {.port = port};
    return find_socket(address, &search) && find_holder(search.inode, listener);
}

bool system_find_tcp_listener_uid(const char *address, uint16_t port, uid_t *uid) {
    struct search search = {.port = port};
    bool found = find_socket(address, &search);
    *uid = search.uid;
    return found;
}

/* The kernel's table has the path as it was bound, perhaps relative or in a container, so the socket is asked. */
bool system_find_unix_listener(const char *path, struct system_listener *listener) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return false;
    memcpy(address.sun_path, path, strlen(path) + 1);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return false;
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0)
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size);
    close(connection);
    return peer.pid > 0 && describe(peer.pid, listener);
}

static bool note_port(void *context, const struct tcp_socket *socket) {
    system_ports *ports = context;
    struct in6_addr loopback;
    parse_address("127.0.0.1", &loopback);
    if (socket->state != SOCKETS_LISTENING)
        return false;
    if (closeness(&socket->address, &loopback))
        vec_push(ports, (struct system_port){socket->port, "127.0.0.1"});
    else if (IN6_IS_ADDR_LOOPBACK(&socket->address))
        vec_push(ports, (struct system_port){socket->port, "[::1]"});
    return true;
}

static int compare_ports(const void *left, const void *right) {
    const struct system_port *a = left, *b = right;
    return a->port != b->port ? COMPARE(a->port, b->port) : strcmp(a->host, b->host);
}

void system_list_loopback_ports(system_ports *ports) {
    AUTO_FREE system_ports found = {0};
    sockets_each(0, note_port, &found);
    vec_sort(&found, compare_ports);
    vec_each(port, &found) {
        if (port == found.items || port[-1].port != port->port)
            vec_push(ports, *port);
    }
}
