#include "sources/system/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sources/system/procfs.h"

enum { PATIENCE_MS = 100, ROUNDS_WHILE_RUNNABLE = 20, STUCK_AT_ONCE = 2, STUCK_IN_ALL = 32 };

static void forget_returned(struct prober *prober) {
    size_t kept = 0;
    vec_each(stuck, &prober->stuck) {
        if (waitpid(stuck->child, NULL, WNOHANG) == 0)
            prober->stuck.items[kept++] = *stuck;
        else
            free(stuck->path);
    }
    prober->stuck.count = kept;
}

void probe_release(struct prober *prober) {
    forget_returned(prober);
    vec_each(stuck, &prober->stuck) {
        kill(stuck->child, SIGKILL);
        free(stuck->path);
    }
    vec_free(&prober->stuck);
}

size_t probe_read_file(const char *path, char *answer) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, answer, PROBE_ANSWER_SIZE);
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

static _Noreturn void answer_all(int output, probe_question *question, struct probe_call *probes, size_t count) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output, 0);
    close_all_but_first();
    for (struct probe_call *probe = probes; probe < probes + count; probe++) {
        if (probe->outcome != PROBE_NOT_ASKED)
            continue;
        probe->length = question(probe->path, probe->answer);
        probe->outcome = PROBE_ANSWERED;
        if (write(0, probe, sizeof *probe) < 0) /* within PIPE_BUF, so it arrives whole */
            break;
    }
    _exit(0);
}

/* On a saturated machine the child may only be waiting for a core. */
static bool await_answer(int input, pid_t child) {
    struct pollfd waiting = {.fd = input, .events = POLLIN};
    for (int round = 0; round < ROUNDS_WHILE_RUNNABLE; round++) {
        int ready = poll(&waiting, 1, PATIENCE_MS);
        struct procfs_task task;
        if (ready > 0 || (ready == 0 && (!procfs_read_task(child, 0, &task) || task.state != 'R')))
            break;
    }
    return poll(&waiting, 1, 0) > 0;
}

/* Returns whether the child got stuck. */
static bool ask_child(struct prober *prober, probe_question *question, struct probe_call *probes, size_t count) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        answer_all(ends[1], question, probes, count);
    close(ends[1]);
    bool stuck = false;
    for (struct probe_call *probe = probes; child > 0 && !stuck && probe < probes + count; probe++) {
        if (probe->outcome != PROBE_NOT_ASKED)
            continue;
        stuck = !await_answer(ends[0], child);
        if (stuck) {
            probe->outcome = PROBE_STUCK;
            vec_push(&prober->stuck, (struct probe_stuck){child, xstrdup(probe->path)});
        } else if (read(ends[0], probe, sizeof *probe) <= 0) {
            break;
        }
    }
    close(ends[0]);
    while (child > 0 && !stuck && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return stuck;
}

void probe_all(struct prober *prober, probe_question *question, struct probe_call *probes, size_t count) {
    forget_returned(prober);
    vec_each(stuck, &prober->stuck) {
        for (struct probe_call *probe = probes; probe < probes + count; probe++) {
            if (strcmp(probe->path, stuck->path) == 0)
                probe->outcome = PROBE_STUCK;
        }
    }
    for (int round = 0; count && round < STUCK_AT_ONCE && prober->stuck.count < STUCK_IN_ALL; round++) {
        if (!ask_child(prober, question, probes, count))
            break;
    }
}
