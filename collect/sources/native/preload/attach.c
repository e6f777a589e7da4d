#include "sources/native/preload/attach.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <time.h>
#include <unistd.h>

/* What pthread_atfork calls. Only glibc has it. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *library)
    __attribute__((weak));

/* It points into a page with MADV_WIPEONFORK, which the kernel zeroes in every child. */
static pid_t *own_pid;

pid_t attach_pid(void) {
    return *own_pid;
}

/* Finds the child's pid without a system call. It equals the tid of the only thread. The id of a thread's CPU clock
 * is ~tid << 3 | type, and glibc computes that from the tid that it keeps in memory. */
static void on_fork(void) {
    clockid_t clock = 0;
    if (pthread_getcpuclockid(pthread_self(), &clock) == 0)
        *own_pid = ~(clock >> 3);
}

static bool track_pid(void) {
    own_pid = mmap(NULL, sizeof *own_pid, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (own_pid == MAP_FAILED)
        return false;
    madvise(own_pid, sizeof *own_pid, MADV_WIPEONFORK);
    *own_pid = getpid();
    return __register_atfork(NULL, NULL, on_fork, NULL) == 0;
}

/* A seccomp filter is inherited across exec, and could kill the process for shmat. This check makes only calls that
 * the loader has just made to load the library. */
static bool has_more_filters_than(uint64_t collector_filters) {
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return true;
    char status[8192];
    ssize_t length = read(fd, status, sizeof status);
    close(fd);
    if (length <= 0 || length == sizeof status)
        return true;
    status[length] = '\0';
    return channel_count_seccomp_filters(status) > collector_filters;
}

static struct heap_channel *map_channel(int id, uint64_t token) {
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz != sizeof(struct heap_channel))
        return NULL;
    struct heap_channel *channel = shmat(id, NULL, 0);
    if ((intptr_t)channel == -1)
        return NULL;
    if (channel->token != token || channel->closed || !track_pid()) {
        shmdt(channel);
        return NULL;
    }
    madvise(channel, sizeof *channel, MADV_DONTDUMP);
    return channel;
}

struct heap_channel *attach_channel(void) {
    const char *setting = getenv(CHANNEL_VARIABLE);
    bool is_glibc = __register_atfork != NULL;
    if (!setting || !is_glibc)
        return NULL;
    uint64_t id = channel_next_number(&setting);
    uint64_t token = channel_next_number(&setting);
    uint64_t collector_filters = channel_next_number(&setting);
    if (has_more_filters_than(collector_filters))
        return NULL;
    return map_channel((int)id, token);
}
