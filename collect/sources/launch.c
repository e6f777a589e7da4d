/* The parent and the held child share a socket pair. The parent sends "NAME=VALUE" strings, each ended by a NUL, and
 * then an empty string to release the child. If exec fails, the child sends its errno back. */
#include "sources/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/fixed_limits.h"
#include "os/fd.h"
#include "sources/source.h"
#include "system/procfs.h"

#define POLL_PERIOD (50 * MILLISECOND)

enum { EXIT_NOT_STARTED = 127 };

struct launch {
    struct target *target;
    const char *program;
    int socket_fd; /* to the child while it is held, else -1 */
    bool running;
    bool signalled; /* it has been sent a signal that ends the run */
    struct timer poll_timer;
    launch_exit_handler *on_exit;
    void *context;
};

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* Searches PATH as execvp does. Returns NULL if there is no such program. */
static const char *find_program(struct arena *arena, const char *name) {
    if (strchr(name, '/'))
        return is_executable(name) ? name : NULL;
    const char *search_path = getenv("PATH");
    if (!search_path)
        search_path = "/usr/bin:/bin";
    struct bytes rest = bytes_of(search_path);
    while (rest.length) {
        struct bytes folder = bytes_cut(&rest, ':');
        if (!folder.length)
            folder = bytes_of(".");
        const char *path = arena_printf(arena, "%.*s/%s", BYTES_ARG(folder), name);
        if (is_executable(path))
            return path;
    }
    return NULL;
}

struct error *launch_new(struct target *target, launch_exit_handler *on_exit, void *context, struct launch **out) {
    const struct run_context *ctx = target->context;
    const char *name = ctx->options->command.items[0];
    const char *program = find_program(ctx->arena, name);
    if (!program)
        return error_new("%s: there is no such program, or it may not be executed", name);
    struct launch *launch = arena_one(ctx->arena, struct launch);
    *launch = (struct launch){
        .target = target,
        .program = program,
        .socket_fd = -1,
        .on_exit = on_exit,
        .context = context,
    };
    *out = launch;
    return NULL;
}

/* In the child: sets the variables that the parent sends. Returns false if the parent died before releasing it. */
static bool wait_for_release(int fd) {
    AUTO(stream) in = stream_from_fd(fd);
    struct bytes rest = {0};
    AUTO(error) err = stream_read_all(in, MAX_COLLECTED_LINE_BYTES, &rest);
    if (err)
        return false;
    while (rest.length) {
        struct bytes variable = bytes_cut(&rest, '\0');
        if (!variable.length)
            return true;
        putenv(bytes_dup(variable));
    }
    return false;
}

/* libcurl creates a socket pair without close-on-exec. File descriptors that the collector inherited are passed on. */
static void close_own_sockets_on_exec(void) {
    AUTO_DIR folder = opendir("/proc/self/fd");
    int fd;
    while (procfs_next_id(folder, &fd)) {
        struct ucred peer;
        socklen_t length = sizeof peer;
        if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.pid == getppid())
            fcntl(fd, F_SETFD, FD_CLOEXEC);
    }
}

static _Noreturn void run_child(const struct launch *launch, int fd) {
    const struct options *options = launch->target->context->options;
    if (!wait_for_release(fd))
        _exit(EXIT_NOT_STARTED);
    if (output_is_stdout(&options->output))
        dup2(STDERR_FILENO, STDOUT_FILENO); /* standard output is for the bundle */
    close_own_sockets_on_exec();
    unsetenv("CPROF_TOKEN");
    unsetenv("CPROF_BASIC_AUTH");
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(launch->program, (char *const *)options->command.items);
    int errnum = errno;
    fd_write(fd, KEY_OF(errnum));
    _exit(EXIT_NOT_STARTED);
}

void launch_set_variable(struct launch *launch, const char *name, const char *value) {
    AUTO_FREE char *variable = xasprintf("%s=%s", name, value);
    fd_write(launch->socket_fd, (struct bytes){variable, strlen(variable) + 1});
}

bool launch_is_held(const struct launch *launch) {
    return launch && launch->socket_fd >= 0;
}

void launch_add_signals(sigset_t *signals) {
    sigaddset(signals, SIGQUIT);
    sigaddset(signals, SIGUSR1);
    sigaddset(signals, SIGUSR2);
}

bool launch_pass_signal(struct launch *launch, int signal_number, bool from_terminal) {
    if (launch->running && !from_terminal)
        kill(launch->target->pid, signal_number);
    bool ends_run = signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP;
    if (ends_run)
        launch->signalled = true;
    return ends_run;
}

/* The arguments are not recorded here. They may hold secrets that only system.json's redaction recognises. */
static struct manifest_command describe_command(const struct launch *launch) {
    return (struct manifest_command){.program = launch->program, .pid = launch->target->pid, .state = COMMAND_RUNNING};
}

static void record_exit(const struct launch *launch, int status) {
    struct manifest_command command = describe_command(launch);
    if (WIFSIGNALED(status)) {
        command.state = COMMAND_KILLED;
        command.code = WTERMSIG(status);
    } else {
        command.state = COMMAND_EXITED;
        command.code = WEXITSTATUS(status);
    }
    command.end = run_context_date(launch->target->context);
    command.interrupted = launch->signalled;
    target_record_command(launch->target, command);
}

static void poll_child(void *context) {
    struct launch *launch = context;
    int status = 0;
    if (waitpid(launch->target->pid, &status, WNOHANG) == 0) {
        loop_arm(launch->target->context->loop, &launch->poll_timer, loop_now() + POLL_PERIOD);
        return;
    }
    launch->running = false;
    record_exit(launch, status);
    launch->on_exit(launch->context, status);
}

static void report_start_failure(const struct launch *launch, int errnum) {
    target_check(launch->target, CAPTURE_NONE, NULL, error_from_errno(errnum, "%s can't be started", launch->program));
}

static void launch_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!target->launch)
        return;
    AUTO_FREE char *action = xasprintf("start %s", target->launch->program);
    plan->add(plan, action, "-", "once");
}

static void *launch_open(struct target *target) {
    struct launch *launch = target->launch;
    if (!launch)
        return NULL;
    signal(SIGCHLD, SIG_DFL); /* while SIGCHLD is ignored, waitpid gives no status */
    int fds[2] = {-1, -1};
    pid_t child = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) == 0)
        child = fork();
    if (child == 0) {
        close(fds[0]);
        run_child(launch, fds[1]);
    }
    if (child < 0)
        report_start_failure(launch, errno);
    close(fds[1]);
    launch->socket_fd = fds[0];
    launch->running = child > 0;
    launch->poll_timer = (struct timer){.fire = poll_child, .context = launch};
    target->pid = MAX(child, 0);
    return launch;
}

/* The read returns as soon as the exec has closed the socket. It is waited for here, so that the other sources' first
 * snapshot shows the command, and not a copy of the collector. */
static void launch_snapshot(void *state, size_t snapshot) {
    struct launch *launch = state;
    if (snapshot > 0 || !launch->running)
        return;
    fd_write(launch->socket_fd, (struct bytes){"", 1});
    shutdown(launch->socket_fd, SHUT_WR);
    int errnum = 0;
    if (read(launch->socket_fd, &errnum, sizeof errnum) == sizeof errnum)
        report_start_failure(launch, errnum);
    close(launch->socket_fd);
    launch->socket_fd = -1;
    target_record_command(launch->target, describe_command(launch));
    loop_arm(launch->target->context->loop, &launch->poll_timer, 0);
}

/* An explicit --duration ends the command. The default duration leaves it running. */
static void launch_stop(void *state) {
    struct launch *launch = state;
    if (launch->running && !launch->signalled && launch->target->context->options->has_duration)
        launch_pass_signal(launch, SIGTERM, false);
}

static bool launch_busy(const void *state) {
    const struct launch *launch = state;
    return launch->running && launch->signalled;
}

static void launch_close(void *state) {
    struct launch *launch = state;
    loop_disarm(launch->target->context->loop, &launch->poll_timer);
    if (launch->socket_fd >= 0)
        close(launch->socket_fd);
    if (launch->running)
        target_warn(launch->target, "the command is still running, as process %d", (int)launch->target->pid);
}

const struct source launch_source = {
    .describe = launch_describe,
    .open = launch_open,
    .snapshot = launch_snapshot,
    .stop = launch_stop,
    .busy = launch_busy,
    .close = launch_close,
};
