#include "sources/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/fixed_limits.h"
#include "core/reporter.h"
#include "os/fd.h"
#include "sources/source.h"
#include "sources/system/procfs.h"

#define CHECK_PERIOD (50 * MILLISECOND)

enum { NOT_STARTED = 127 };

struct launch {
    struct target *target;
    const char *program;
    int channel; /* to the child while it is held, else -1 */
    bool running, signalled;
    struct timer check;
    launch_exit_handler *on_exit;
    void *context;
};

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static const char *find_program(struct arena *arena, const char *name) {
    if (strchr(name, '/'))
        return is_executable(name) ? name : NULL;
    const char *folders = getenv("PATH");
    for (struct bytes rest = bytes_of(folders ? folders : "/usr/bin:/bin"); rest.length;) {
        struct bytes folder = bytes_cut(&rest, ':');
        const char *path = arena_printf(arena, "%.*s/%s", BYTES_ARG(folder.length ? folder : bytes_of(".")), name);
        if (is_executable(path))
            return path;
    }
    return NULL;
}

struct error *launch_new(struct target *target, launch_exit_handler *on_exit, void *context, struct launch **out) {
    const struct run_context *ctx = target->context;
    const char *name = ctx->options->command.items[0], *program = find_program(ctx->arena, name);
    if (!program)
        return error_new("%s: there is no such program, or it may not be executed", name);
    *out = arena_one(ctx->arena, struct launch);
    **out =
        (struct launch){.target = target, .program = program, .channel = -1, .on_exit = on_exit, .context = context};
    return NULL;
}

/* The parent sends "NAME=VALUE" strings, and an empty one to say go. If it dies first, nothing is started. */
static bool await_release(int channel) {
    AUTO(stream) in = stream_from_fd(channel);
    struct bytes rest = {0};
    AUTO(error) err = stream_read_all(in, MAX_COLLECTED_LINE_BYTES, &rest);
    while (!err && rest.length) {
        struct bytes variable = bytes_cut(&rest, '\0');
        if (!variable.length)
            return true;
        putenv(bytes_dup(variable));
    }
    return false;
}

/* libcurl makes a socket pair that would outlive exec. What the collector itself inherited is passed on. */
static void drop_own_sockets(void) {
    AUTO_DIR folder = opendir("/proc/self/fd");
    for (int descriptor; procfs_next_id(folder, &descriptor);) {
        struct ucred peer;
        if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
            peer.pid == getppid())
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
}

static _Noreturn void become_command(const struct launch *launch, int channel) {
    const struct run_context *ctx = launch->target->context;
    if (!await_release(channel))
        _exit(NOT_STARTED);
    if (output_is_stdout(&ctx->options->output))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    drop_own_sockets();
    unsetenv("CPROF_TOKEN");
    unsetenv("CPROF_BASIC_AUTH");
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(launch->program, (char *const *)ctx->options->command.items);
    int number = errno;
    fd_write(channel, KEY_OF(number));
    _exit(NOT_STARTED);
}

void launch_set_variable(struct launch *launch, const char *name, const char *value) {
    AUTO_FREE char *variable = xasprintf("%s=%s", name, value);
    fd_write(launch->channel, (struct bytes){variable, strlen(variable) + 1});
}

bool launch_is_held(const struct launch *launch) {
    return launch && launch->channel >= 0;
}

void launch_add_signals(sigset_t *signals) {
    sigaddset(signals, SIGQUIT);
    sigaddset(signals, SIGUSR1);
    sigaddset(signals, SIGUSR2);
}

bool launch_pass_signal(struct launch *launch, int number, bool from_terminal) {
    if (launch->running && !from_terminal)
        kill(launch->target->pid, number);
    bool ends_run = number == SIGINT || number == SIGTERM || number == SIGHUP;
    launch->signalled |= ends_run;
    return ends_run;
}

/* Its arguments may be secret in ways that only system.json's redaction knows, so they are left to that file. */
static void enter(const struct launch *launch, const char *key, int number) {
    const struct run_context *ctx = launch->target->context;
    AUTO_FREE char *program = redact_text(ctx->redactor, launch->program);
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "program", program);
    cJSON_AddNumberToObject(entry, "pid", launch->target->pid);
    if (key) {
        cJSON_AddNumberToObject(entry, key, number);
        cJSON_AddItemToObject(entry, "end", manifest_time(run_context_date(ctx)));
        cJSON_AddBoolToObject(entry, "interrupted", launch->signalled);
    }
    manifest_set(launch->target->reporter->manifest, "command", entry);
}

static void on_check_due(void *context) {
    struct launch *launch = context;
    const struct run_context *ctx = launch->target->context;
    int status = 0;
    if (waitpid(launch->target->pid, &status, WNOHANG) == 0) {
        loop_arm(ctx->loop, &launch->check, loop_now() + CHECK_PERIOD);
        return;
    }
    launch->running = false;
    if (WIFSIGNALED(status))
        enter(launch, "signal", WTERMSIG(status));
    else
        enter(launch, "exit_status", WEXITSTATUS(status));
    launch->on_exit(launch->context, status);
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
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, there is no status to wait for */
    int ends[2] = {-1, -1};
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child == 0) {
        close(ends[0]);
        become_command(launch, ends[1]);
    }
    if (child < 0)
        target_check(target, CAPTURE_NONE, NULL, error_from_errno(errno, "%s can't be started", launch->program));
    close(ends[1]);
    launch->channel = ends[0];
    launch->running = child > 0;
    launch->check = (struct timer){.fire = on_check_due, .context = launch};
    target->pid = MAX(child, 0);
    return launch;
}

static void launch_snapshot(void *state, size_t snapshot) {
    struct launch *launch = state;
    if (snapshot > 0 || !launch->running)
        return;
    fd_write(launch->channel, (struct bytes){"", 1});
    shutdown(launch->channel, SHUT_WR);
    int number = 0;
    if (read(launch->channel, &number, sizeof number) == sizeof number)
        target_check(launch->target, CAPTURE_NONE, NULL,
                     error_from_errno(number, "%s can't be started", launch->program));
    close(launch->channel);
    launch->channel = -1;
    enter(launch, NULL, 0);
    loop_arm(launch->target->context->loop, &launch->check, 0);
}

/* Only a --duration that the user chose ends the command. */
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
    loop_disarm(launch->target->context->loop, &launch->check);
    if (launch->channel >= 0)
        close(launch->channel);
    if (launch->running)
        target_warn(launch->target, "the command is still running, as process %d", (int)launch->target->pid);
}

const struct source launch_source = {.describe = launch_describe,
                                     .open = launch_open,
                                     .snapshot = launch_snapshot,
                                     .stop = launch_stop,
                                     .busy = launch_busy,
                                     .close = launch_close};
