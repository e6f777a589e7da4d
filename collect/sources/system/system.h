/* The machine that the collector runs on, from /proc and /sys. docs/host.md describes the snapshot.
 * Nothing here reads an environment, or waits long for a dead mount or a stuck process. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"
#include "parse/json.h"

/* The process that holds a listening socket. */
struct listener_process {
    pid_t pid;
    char executable[256]; /* its base name */
    bool is_go;
    bool is_forwarder; /* ssh, kubectl, socat, docker-proxy, nginx and the like: the service is somewhere else */
};

/* `address` is numeric, IPv4 or IPv6 without brackets: the one that was connected to. False if it is not this
 * machine's, if nothing listens there, or if the process is another user's and we are not root. */
bool listener_find_tcp(const char *address, uint16_t port, struct listener_process *listener);
bool listener_find_unix(const char *path, struct listener_process *listener);

/* The user who made that socket, which anyone may see. */
bool listener_find_tcp_uid(const char *address, uint16_t port, uid_t *uid);

bool runtime_detect_dotnet(pid_t pid);
bool runtime_detect_jvm(pid_t pid); /* HotSpot */

/* "Python", "Node" or NULL. The task's name is used where the program's path is closed to us. */
const char *runtime_detect_interpreter(pid_t pid, const char *task_name);

/* Whether the name of any of its threads starts so. The kernel keeps 15 bytes of a name. */
bool runtime_detect_thread(pid_t pid, const char *prefix);

struct loopback_port {
    uint16_t port;
    const char *host; /* "127.0.0.1", or "[::1]" where only that reaches it */
};
typedef VEC(struct loopback_port) loopback_ports;

/* Appends the TCP ports that can be reached on loopback, each once, in rising order. */
void listener_list_loopback_ports(loopback_ports *ports);

/* The cores that a process may use, by its affinity and its control group's quota; NaN if neither is known. */
double system_usable_cores(pid_t pid);

/* Remembers each process's and thread's CPU time, to say which were busiest since the snapshot before.
 * Make one for each target, when the run starts. */
struct system_sampler;

struct system_sampler *system_sampler_new(void);
void system_sampler_free(struct system_sampler *sampler);
DEFINE_AUTO(system_sampler, system_sampler_free)

/* One system.json, which the caller owns and still has to redact: it holds command lines. `pid` is the target's, or
 * 0 for the host alone. What can't be read is left out. It takes some milliseconds, and 0.1 s longer the
 * first time that a mount or a process does not answer. */
cJSON *system_snapshot(struct system_sampler *sampler, pid_t pid);
