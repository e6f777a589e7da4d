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

/* Results wait for those before them. No task starts this far ahead of the oldest, so that they can't pile up. */
enum { WINDOW = 256, READ_BYTES = 64 << 10, EXIT_REFUSED = 3, TICK_MILLISECONDS = 200 };

struct pool_worker {
    size_t task;
    pid_t pid; /* 0: not running */
    int pipe;
    int64_t waited;
    struct buffer output;
    char *failure;
    bool crashed;
};

struct process_pool_state {
    const struct process_pool *pool;
    struct pool_worker window[WINDOW]; /* by task, going round */
    size_t started, delivered, running;
    int highest_pipe;
};

/* The other workers' pipes and the parent's output are the descriptors that we opened to close on exec. */
static void close_parents_files(const struct process_pool_state *crew) {
    for (int descriptor = STDERR_FILENO + 1; descriptor <= crew->highest_pipe + 1; descriptor++)
        if (fcntl(descriptor, F_GETFD) == FD_CLOEXEC)
            close(descriptor);
}

/* It leaves by _exit, because the buffers that it has inherited are its parent's to write. */
static _Noreturn void be_worker(const struct process_pool_state *crew, int pipe, pid_t parent) {
    if (platform_die_with_parent() && getppid() != parent)
        _exit(EXIT_FAILURE);
    dup2(pipe, STDOUT_FILENO);
    close_parents_files(crew);
    FILE *out = alloc_check(fdopen(STDOUT_FILENO, "w"));
    struct error *err = crew->pool->run_task(crew->pool->context, crew->started, out);
    if (err)
        fputs(error_message(err), out);
    _exit(fclose(out) != 0 ? EXIT_FAILURE : err ? EXIT_REFUSED : EXIT_SUCCESS);
}

/* Where the system has no room for another process, it is tried again once one of ours has ended. */
static bool start(struct process_pool_state *crew) {
    struct pool_worker *worker = &crew->window[crew->started % WINDOW];
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    pid_t pid = platform_pipe(ends) ? fork() : -1;
    crew->highest_pipe = MAX(crew->highest_pipe, ends[1]);
    if (pid == 0)
        be_worker(crew, ends[1], parent);
    int reason = errno;
    for (size_t end = pid > 0; end < 2 && ends[end] >= 0; end++)
        close(ends[end]);
    if (pid < 0 && crew->running)
        return false;
    *worker = (struct pool_worker){.task = crew->started, .pid = MAX(pid, 0), .pipe = ends[0], .crashed = pid < 0};
    worker->failure = pid < 0 ? xasprintf("no process could be started for it: %s", strerror(reason)) : NULL;
    crew->running += pid > 0;
    crew->started++;
    return true;
}

static void reap(struct process_pool_state *crew, struct pool_worker *worker, bool overdue) {
    int status = 0;
    if (overdue)
        kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->pipe);
    worker->pid = 0;
    crew->running--;
    worker->crashed = overdue || !WIFEXITED(status) || (status != 0 && WEXITSTATUS(status) != EXIT_REFUSED);
    if (overdue)
        worker->failure = xasprintf("it was given up after %s; --timeout allows longer",
                                    units_duration(timestamp_seconds(crew->pool->timeout)).text);
    else if (WIFSIGNALED(status))
        worker->failure =
            xasprintf("its worker was ended by signal %d (%s)%s", WTERMSIG(status), strsignal(WTERMSIG(status)),
                      WTERMSIG(status) == SIGKILL ? "; if memory ran out, lower --jobs" : "");
    else if (worker->crashed)
        worker->failure = xasprintf("its worker failed with status %d", WEXITSTATUS(status));
    else if (status != 0)
        worker->failure = xstrdup(buffer_text(&worker->output));
    AUTO(error) err =
        worker->failure ? NULL : crew->pool->on_output(crew->pool->context, worker->task, &worker->output);
    if (err)
        worker->failure = xstrdup(error_message(err));
}

/* False at the end. */
static bool read_some(struct pool_worker *worker) {
    char chunk[READ_BYTES];
    ssize_t length = read(worker->pipe, chunk, sizeof chunk);
    if (length > 0)
        buffer_add(&worker->output, (struct bytes){chunk, (size_t)length});
    return length > 0 || (length < 0 && errno == EINTR);
}

/* Only time spent here counts against a worker, so a pager that holds us up, or Ctrl-Z, costs no bundle. */
static void wait_for_any(struct process_pool_state *crew) {
    struct pollfd waiting[WINDOW];
    size_t count = crew->started - crew->delivered;
    for (size_t i = 0; i < count; i++) {
        const struct pool_worker *worker = &crew->window[(crew->delivered + i) % WINDOW];
        waiting[i] = (struct pollfd){.fd = worker->pid ? worker->pipe : -1, .events = POLLIN};
    }
    int64_t began = timestamp_monotonic();
    poll(waiting, count, TICK_MILLISECONDS);
    int64_t waited = timestamp_monotonic() - began;
    for (size_t i = 0; i < count; i++) {
        struct pool_worker *worker = &crew->window[(crew->delivered + i) % WINDOW];
        worker->waited += MIN(waited, SECOND);
        if (waiting[i].revents && !read_some(worker))
            reap(crew, worker, false);
        else if (worker->pid && !waiting[i].revents && crew->pool->timeout && worker->waited > crew->pool->timeout)
            reap(crew, worker, true);
    }
}

static void hand_over(struct process_pool_state *crew) {
    for (struct pool_worker *worker;
         crew->delivered < crew->started && !(worker = &crew->window[crew->delivered % WINDOW])->pid;) {
        crew->pool->on_result(crew->pool->context, crew->delivered++, buffer_bytes(&worker->output), worker->failure,
                              worker->crashed);
        buffer_free(&worker->output);
        free(worker->failure);
    }
}

void process_pool_run(const struct process_pool *workers) {
    /* A parent may have left this ignored, and then no exit status could be had. */
    signal(SIGCHLD, SIG_DFL);
    struct process_pool_state crew = {.pool = workers};
    while (crew.delivered < workers->task_count) {
        while (crew.started < MIN(workers->task_count, crew.delivered + WINDOW) &&
               crew.running < workers->max_running && start(&crew))
            continue;
        if (crew.running)
            wait_for_any(&crew);
        hand_over(&crew);
    }
}
