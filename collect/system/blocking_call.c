#include "system/blocking_call.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "system/procfs.h"

enum { TIMEOUT_MS = 100, MAX_WAITS_WHILE_RUNNABLE = 20, MAX_STUCK_PER_RUN = 2, MAX_STUCK_CHILDREN = 32 };

static void reap_finished(struct blocking_call_runner *runner) {
    size_t kept = 0;
    vec_each(stuck, &runner->stuck) {
        if (waitpid(stuck->child, NULL, WNOHANG) == 0)
            runner->stuck.items[kept++] = *stuck;
        else
            free(stuck->path);
    }
    runner->stuck.count = kept;
}

void blocking_call_runner_release(struct blocking_call_runner *runner) {
    reap_finished(runner);
    vec_each(stuck, &runner->stuck) {
        kill(stuck->child, SIGKILL);
        free(stuck->path);
    }
    vec_free(&runner->stuck);
}

size_t blocking_call_read_file(const char *path, char *result) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, result, BLOCKING_CALL_RESULT_BYTES);
    close(fd);
    return (size_t)MAX(length, 0);
}

/* A stuck child must not hold our connections or standard output open. */
static void close_all_but_stdin(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 1U, ~0U, 0U) == 0)
        return;
#endif
    for (int fd = 1; fd < 4096; fd++)
        close(fd);
}

static _Noreturn void child_main(int output_fd, blocking_call_function *function, struct blocking_call *calls,
                                 size_t count) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(output_fd, 0);
    close_all_but_stdin();
    for (struct blocking_call *call = calls; call < calls + count; call++) {
        if (call->outcome != BLOCKING_CALL_PENDING)
            continue;
        call->length = function(call->path, call->result);
        call->outcome = BLOCKING_CALL_DONE;
        if (write(0, call, sizeof *call) < 0) /* within PIPE_BUF, so it arrives whole */
            break;
    }
    _exit(0);
}

static bool is_runnable(pid_t pid) {
    struct procfs_task task;
    return procfs_read_task(pid, 0, &task) && task.state == 'R';
}

/* On a saturated machine, the child may just be waiting for a core. So the timeout repeats while it is runnable. */
static bool wait_for_result(int input_fd, pid_t child) {
    struct pollfd poll_fd = {.fd = input_fd, .events = POLLIN};
    for (int round = 0; round < MAX_WAITS_WHILE_RUNNABLE; round++) {
        int ready = poll(&poll_fd, 1, TIMEOUT_MS);
        if (ready > 0 || (ready == 0 && !is_runnable(child)))
            break;
    }
    return poll(&poll_fd, 1, 0) > 0;
}

/* Makes the pending calls in a new child. Returns whether the child got stuck in one. */
static bool run_in_child(struct blocking_call_runner *runner, blocking_call_function *function,
                         struct blocking_call *calls, size_t count) {
    int pipe_fds[2];
    if (pipe2(pipe_fds, O_CLOEXEC) != 0)
        return false;
    pid_t child = fork();
    if (child == 0)
        child_main(pipe_fds[1], function, calls, count);
    close(pipe_fds[1]);
    bool stuck = false;
    for (struct blocking_call *call = calls; child > 0 && !stuck && call < calls + count; call++) {
        if (call->outcome != BLOCKING_CALL_PENDING)
            continue;
        stuck = !wait_for_result(pipe_fds[0], child);
        if (stuck) {
            call->outcome = BLOCKING_CALL_STUCK;
            vec_push(&runner->stuck, (struct stuck_child){child, xstrdup(call->path)});
        } else if (read(pipe_fds[0], call, sizeof *call) <= 0) {
            break;
        }
    }
    close(pipe_fds[0]);
    while (child > 0 && !stuck && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return stuck;
}

void blocking_call_run_all(struct blocking_call_runner *runner, blocking_call_function *function,
                           struct blocking_call *calls, size_t count) {
    reap_finished(runner);
    vec_each(stuck, &runner->stuck) {
        for (struct blocking_call *call = calls; call < calls + count; call++) {
            if (strcmp(call->path, stuck->path) == 0)
                call->outcome = BLOCKING_CALL_STUCK;
        }
    }
    for (int round = 0; count && round < MAX_STUCK_PER_RUN && runner->stuck.count < MAX_STUCK_CHILDREN; round++) {
        if (!run_in_child(runner, function, calls, count))
            break;
    }
}
