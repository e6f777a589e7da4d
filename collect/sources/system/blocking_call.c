#include "sources/system/blocking_call.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sources/system/procfs.h"

enum { TIMEOUT_MS = 100, MAX_WAITS_WHILE_RUNNABLE = 20, MAX_STUCK_PER_RUN = 2, MAX_STUCK_CHILDREN = 32 };

static void reap_finished(struct blocking_call_runner *prober) {
    size_t kept = 0;
    vec_each(stuck, &prober->stuck) {
        if (waitpid(stuck->child, NULL, WNOHANG) == 0)
            prober->stuck.items[kept++] = *stuck;
        else
            free(stuck->path);
    }
    prober->stuck.count = kept;
}

void blocking_call_runner_release(struct blocking_call_runner *prober) {
    reap_finished(prober);
    vec_each(stuck, &prober->stuck) {
        kill(stuck->child, SIGKILL);
        free(stuck->path);
    }
    vec_free(&prober->stuck);
}

size_t blocking_call_read_file(const char *path, char *answer) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, answer, BLOCKING_CALL_RESULT_BYTES);
    close(fd);
    return (size_t)MAX(length, 0);
}

/* A stuck child must not hold our connections or standard output open. */
static void close_all_but_first(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 1U, ~0U, 0U) == 0)
        return;
#endif
    for (int descriptor = 1; descriptor < 4096; descriptor++)
        close(descriptor);
}

static _Noreturn void child_main(int output, blocking_call_function *question, struct blocking_call *probes,
                                 size_t count) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, 0);
    close_all_but_first();
    for (struct blocking_call *probe = probes; probe < probes + count; probe++) {
        if (probe->outcome != BLOCKING_CALL_PENDING)
            continue;
        probe->length = question(probe->path, probe->result);
        probe->outcome = BLOCKING_CALL_DONE;
        if (write(0, probe, sizeof *probe) < 0) /* within PIPE_BUF, so it arrives whole */
            break;
    }
    _exit(0);
}

/* On a saturated machine the child may only be waiting for a core. */
static bool wait_for_result(int input, pid_t child) {
    struct pollfd waiting = {.fd = input, .events = POLLIN};
    for (int round = 0; round < MAX_WAITS_WHILE_RUNNABLE; round++) {
        int ready = poll(&waiting, 1, TIMEOUT_MS);
        struct procfs_task task;
        if (ready > 0 || (ready == 0 && (!procfs_read_task(child, 0, &task) || task.state != 'R')))
            break;
    }
    return poll(&waiting, 1, 0) > 0;
}

/* Returns whether the child got stuck. */
static bool run_in_child(struct blocking_call_runner *prober, blocking_call_function *question,
                         struct blocking_call *probes, size_t count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        child_main(ends[1], question, probes, count);
    close(ends[1]);
    bool stuck = false;
    for (struct blocking_call *probe = probes; child > 0 && !stuck && probe < probes + count; probe++) {
        if (probe->outcome != BLOCKING_CALL_PENDING)
            continue;
        stuck = !wait_for_result(ends[0], child);
        if (stuck) {
            probe->outcome = BLOCKING_CALL_STUCK;
            vec_push(&prober->stuck, (struct stuck_child){child, xstrdup(probe->path)});
        } else if (read(ends[0], probe, sizeof *probe) <= 0) {
            break;
        }
    }
    close(ends[0]);
    while (child > 0 && !stuck && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return stuck;
}

void blocking_call_run_all(struct blocking_call_runner *prober, blocking_call_function *question,
                           struct blocking_call *probes, size_t count) {
    reap_finished(prober);
    vec_each(stuck, &prober->stuck) {
        for (struct blocking_call *probe = probes; probe < probes + count; probe++) {
            if (strcmp(probe->path, stuck->path) == 0)
                probe->outcome = BLOCKING_CALL_STUCK;
        }
    }
    for (int round = 0; count && round < MAX_STUCK_PER_RUN && prober->stuck.count < MAX_STUCK_CHILDREN; round++) {
        if (!run_in_child(prober, question, probes, count))
            break;
    }
}
