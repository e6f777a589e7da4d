#include "commands/diagnose/process_pool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "os/platform.h"

/* A result is held until all earlier ones are delivered. To bound their number, no task starts more than WINDOW ahead
 * of the oldest undelivered one. */
enum { WINDOW = 256 };

enum { READ_BYTES = 64 << 10, EXIT_TASK_ERROR = 3, POLL_MILLISECONDS = 200 };

struct pool_worker {
    size_t task;
    pid_t pid; /* 0 if it is not running */
    int pipe_fd;
    int64_t elapsed;
    struct buffer output;
    char *failure;
    bool crashed;
};

struct process_pool_state {
    const struct process_pool *pool;
    struct pool_worker ring[WINDOW]; /* indexed by task modulo WINDOW */
    size_t started, delivered, running;
    int max_pipe_fd;
};

/* The other workers' pipes and the parent's output file are the fds that were opened with close-on-exec. */
static void close_parent_fds(const struct process_pool_state *state) {
    for (int fd = STDERR_FILENO + 1; fd <= state->max_pipe_fd + 1; fd++)
        if (fcntl(fd, F_GETFD) == FD_CLOEXEC)
            close(fd);
}

/* It ends with _exit, so that the stdio buffers inherited from the parent are not written twice. */
static _Noreturn void run_worker(const struct process_pool_state *state, int pipe_fd, pid_t parent) {
    if (platform_die_with_parent() && getppid() != parent)
        _exit(EXIT_FAILURE);
    dup2(pipe_fd, STDOUT_FILENO);
    close_parent_fds(state);
    FILE *out = alloc_check(fdopen(STDOUT_FILENO, "w"));
    struct error *err = state->pool->run_task(state->pool->context, state->started, out);
    if (err)
        fputs(error_message(err), out);
    if (fclose(out) != 0)
        _exit(EXIT_FAILURE);
    _exit(err ? EXIT_TASK_ERROR : EXIT_SUCCESS);
}

/* Returns 0 or an errno. */
static int fork_worker(struct process_pool_state *state, struct pool_worker *worker) {
    int ends[2] = {-1, -1};
    if (!platform_pipe(ends))
        return errno;
    state->max_pipe_fd = MAX(state->max_pipe_fd, ends[1]);
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        run_worker(state, ends[1], parent);
    int errnum = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return errnum;
    }
    worker->pid = pid;
    worker->pipe_fd = ends[0];
    state->running++;
    return 0;
}

/* If the system can't start another process, the task waits until a worker has ended. With none running, it fails. */
static void start_workers(struct process_pool_state *state) {
    size_t end = MIN(state->pool->task_count, state->delivered + WINDOW);
    while (state->started < end && state->running < state->pool->max_running) {
        struct pool_worker *worker = &state->ring[state->started % WINDOW];
        *worker = (struct pool_worker){.task = state->started};
        int errnum = fork_worker(state, worker);
        if (errnum && state->running)
            return;
        if (errnum) {
            worker->crashed = true;
            worker->failure = xasprintf("no process could be started for it: %s", strerror(errnum));
        }
        state->started++;
    }
}

/* Returns NULL if the worker exited by itself with success or with its task's error. The caller frees the text. */
static char *describe_crash(const struct process_pool *pool, int status, bool timed_out) {
    if (timed_out)
        return xasprintf("it was given up after %s; --timeout allows longer",
                         units_duration(timestamp_seconds(pool->timeout)).text);
    if (WIFSIGNALED(status))
        return xasprintf("its worker was ended by signal %d (%s)%s", WTERMSIG(status), strsignal(WTERMSIG(status)),
                         WTERMSIG(status) == SIGKILL ? "; if memory ran out, lower --jobs" : "");
    if (status != 0 && WEXITSTATUS(status) != EXIT_TASK_ERROR)
        return xasprintf("its worker failed with status %d", WEXITSTATUS(status));
    return NULL;
}

static void reap(struct process_pool_state *state, struct pool_worker *worker, bool timed_out) {
    int status = 0;
    if (timed_out)
        kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->pipe_fd);
    worker->pid = 0;
    state->running--;

    worker->failure = describe_crash(state->pool, status, timed_out);
    if (worker->failure) {
        worker->crashed = true;
    } else if (status != 0) {
        worker->failure = xstrdup(buffer_text(&worker->output));
    } else {
        AUTO(error) err = state->pool->on_output(state->pool->context, worker->task, &worker->output);
        if (err)
            worker->failure = xstrdup(error_message(err));
    }
}

/* Returns false at the end of the worker's output. */
static bool read_output(struct pool_worker *worker) {
    char chunk[READ_BYTES];
    ssize_t length = read(worker->pipe_fd, chunk, sizeof chunk);
    if (length > 0)
        buffer_add(&worker->output, (struct bytes){chunk, (size_t)length});
    return length > 0 || (length < 0 && errno == EINTR);
}

/* Only time spent in poll counts toward a timeout, and at most a second for each call. So a pager that blocks the
 * parent, or Ctrl-Z, makes no task time out. */
static void poll_workers(struct process_pool_state *state) {
    struct pollfd fds[WINDOW];
    size_t count = state->started - state->delivered;
    for (size_t i = 0; i < count; i++) {
        const struct pool_worker *worker = &state->ring[(state->delivered + i) % WINDOW];
        fds[i] = (struct pollfd){.fd = worker->pid ? worker->pipe_fd : -1, .events = POLLIN};
    }
    int64_t start = timestamp_monotonic();
    poll(fds, count, POLL_MILLISECONDS);
    int64_t elapsed = timestamp_monotonic() - start;
    int64_t timeout = state->pool->timeout;
    for (size_t i = 0; i < count; i++) {
        struct pool_worker *worker = &state->ring[(state->delivered + i) % WINDOW];
        worker->elapsed += MIN(elapsed, SECOND);
        if (fds[i].revents) {
            if (!read_output(worker))
                reap(state, worker, false);
        } else if (worker->pid && timeout && worker->elapsed > timeout) {
            reap(state, worker, true);
        }
    }
}

static void deliver_results(struct process_pool_state *state) {
    for (; state->delivered < state->started; state->delivered++) {
        struct pool_worker *worker = &state->ring[state->delivered % WINDOW];
        if (worker->pid)
            return;
        state->pool->on_result(state->pool->context, worker->task, buffer_bytes(&worker->output), worker->failure,
                               worker->crashed);
        buffer_free(&worker->output);
        free(worker->failure);
    }
}

void process_pool_run(const struct process_pool *pool) {
    /* If SIGCHLD was inherited as ignored, waitpid would return no exit status. */
    signal(SIGCHLD, SIG_DFL);
    struct process_pool_state state = {.pool = pool};
    while (state.delivered < pool->task_count) {
        start_workers(&state);
        if (state.running)
            poll_workers(&state);
        deliver_results(&state);
    }
}
