#include "sources/disk/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/spawn.h"
#include "system/procfs.h"

#define JOURNAL_FILE "journal.log"

/* After the run has stopped, how often it is checked whether journalctl has caught up. */
#define DRAIN_PERIOD (100 * MILLISECOND)

/* Without --since, how many of the last lines are read for a service that is down. */
enum { DOWN_LINES = 10000 };

struct journal {
    struct disk_log log;
    struct service_activity *activity;
    bool was_down_at_start;
    pid_t child;       /* 0 if none is running */
    VEC(pid_t) killed; /* they are reaped at the end, so that the event loop does not wait for them */
    struct fd_watch stdout_watch;
    int stderr_fd;
    int64_t latest_line; /* the date of a recent line */
    int64_t stopped_at;  /* a date */
    struct timer drain_timer;
};

static bool applies(const struct target *target) {
    return target->owns_local_files && target->context->options->units.count;
}

/* Returns journalctl's arguments, which end in NULL. */
static char **build_command(struct arena *arena, const struct run_context *ctx, bool is_down) {
    static const char *const fixed_arguments[] = {
        "journalctl", "--follow", "--no-pager", "--quiet", "--all", "--utc", "--output=short-iso-precise"};
    const struct options *options = ctx->options;
    AUTO_VEC(char *) argv = {0};
    for (size_t i = 0; i < COUNT_OF(fixed_arguments); i++)
        vec_push(&argv, arena_copy(arena, bytes_of(fixed_arguments[i])));
    if (is_down && !options->since) {
        vec_push(&argv, arena_printf(arena, "--lines=%d", DOWN_LINES));
    } else {
        int64_t since = MAX((ctx->schedule.start_date - options->since) / SECOND, 1);
        vec_push(&argv, arena_printf(arena, "--no-tail"));
        vec_push(&argv, arena_printf(arena, "--since=@%lld", (long long)since));
    }
    if (is_down || options->since) /* without it, newer versions follow only the current boot */
        vec_push(&argv, arena_printf(arena, "--merge"));
    for (size_t i = 0; i < options->units.count; i++)
        vec_push(&argv, arena_printf(arena, "--unit=%s", options->units.items[i]));
    vec_push(&argv, NULL);
    return arena_copy_vec(arena, &argv);
}

void journal_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO(arena) arena = arena_new();
    AUTO_BUFFER action = {0};
    buffer_add_text(&action, "run");
    for (char **word = build_command(arena, target->context, target->is_down); *word; word++)
        buffer_printf(&action, " %s", *word);
    plan->add(plan, action.data, JOURNAL_FILE, "the whole run");
}

/* The child gets an empty environment, because ours holds tokens, and its own process group, which Ctrl-C does not
 * reach. Returns an errno. */
static int spawn_child(char **argv, int stdout_fd, int stderr_fd, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, stdout_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, stderr_fd, STDERR_FILENO);
    int errnum = spawn_with_default_signals(child, argv, (char *[]){NULL}, &actions, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_destroy(&actions);
    return errnum;
}

static void start_child(struct journal *journal) {
    struct target *target = journal->log.target;
    AUTO(arena) arena = arena_new();
    char **argv = build_command(arena, target->context, journal->activity->is_down);
    int stdout_pipe[2] = {-1, -1};
    int stderr_pipe[2] = {-1, -1};
    pid_t child = 0;
    int errnum = 0;
    if (pipe2(stdout_pipe, O_CLOEXEC) == 0 && pipe2(stderr_pipe, O_CLOEXEC | O_NONBLOCK) == 0)
        errnum = spawn_child(argv, stdout_pipe[1], stderr_pipe[1], &child);
    else
        errnum = errno;
    close(stdout_pipe[1]);
    close(stderr_pipe[1]);
    journal->stdout_watch.fd = stdout_pipe[0];
    journal->stderr_fd = stderr_pipe[0];
    if (errnum) {
        journal->log.ended = true;
        target_fail(target, CAPTURE_LOGS, JOURNAL_FILE,
                    "journalctl can't be run (%s); on a machine without systemd, use --log-file", strerror(errnum));
        return;
    }
    journal->child = child;
    fcntl(stdout_pipe[0], F_SETFL, O_NONBLOCK);
    loop_watch(target->context->loop, &journal->stdout_watch);
}

static void kill_child(struct journal *journal) {
    if (!journal->child)
        return;
    loop_unwatch(journal->log.target->context->loop, &journal->stdout_watch);
    kill(journal->child, SIGKILL);
    vec_push(&journal->killed, journal->child);
    journal->child = 0;
}

static void close_pipes(struct journal *journal) {
    close(journal->stdout_watch.fd);
    close(journal->stderr_fd);
}

static struct bytes last_line(struct bytes text) {
    return bytes_skip(text, (size_t)(bytes_find_last(bytes_trim(text), '\n') + 1));
}

static void report_early_exit(struct journal *journal) {
    char buffer[512];
    ssize_t length = read(journal->stderr_fd, buffer, sizeof buffer);
    struct bytes message = last_line(bytes_trim((struct bytes){buffer, (size_t)MAX(length, 0)}));
    AUTO_BUFFER reason = {0};
    buffer_add_text(&reason, "journalctl ended early");
    if (message.length)
        buffer_printf(&reason, ": %.*s", BYTES_ARG(message));
    if (bytes_contains(message, "permission"))
        buffer_add_text(&reason, " Run as root, or in the group systemd-journal");
    target_fail(journal->log.target, CAPTURE_LOGS, JOURNAL_FILE, "%s", buffer_text(&reason));
    journal->log.ended = true;
}

/* Returns whether there was anything to read. */
static bool copy_output(struct journal *journal) {
    char buffer[64 << 10];
    ssize_t length = read(journal->stdout_watch.fd, buffer, sizeof buffer);
    if (length == 0)
        report_early_exit(journal);
    struct bytes chunk = {buffer, (size_t)MAX(length, 0)};
    disk_log_write(&journal->log, chunk);
    struct bytes line = last_line(chunk);
    timestamp_consume(&line, &journal->latest_line);
    if (journal->log.ended)
        kill_child(journal);
    return length > 0;
}

static void on_output(void *journal) {
    copy_output(journal);
}

/* journalctl has caught up when it sleeps and the pipe is empty, or when its lines are from after the run's end. */
static void on_drain_due(void *context) {
    struct journal *journal = context;
    if (!journal->child)
        return;
    struct procfs_task task;
    bool is_asleep = !procfs_read_task(journal->child, 0, &task) || task.state == 'S';
    bool had_output = copy_output(journal);
    if ((is_asleep && !had_output) || journal->latest_line > journal->stopped_at)
        kill_child(journal);
    if (journal->child)
        loop_arm(journal->log.target->context->loop, &journal->drain_timer, loop_now() + DRAIN_PERIOD);
}

struct journal *journal_open(struct target *target, struct service_activity *activity) {
    if (!applies(target))
        return NULL;
    struct journal *journal = xmalloc(sizeof *journal);
    *journal = (struct journal){
        .log = {.target = target, .name = xstrdup(JOURNAL_FILE)},
        .activity = activity,
        .was_down_at_start = activity->is_down,
        .stdout_watch = {.readable = on_output, .context = journal, .fd = -1},
        .drain_timer = {.fire = on_drain_due, .context = journal},
    };
    start_child(journal);
    return journal;
}

void journal_stop(struct journal *journal) {
    struct target *target = journal->log.target;
    bool stayed_silent = journal->child && !journal->log.file;
    if (stayed_silent && !journal->was_down_at_start && disk_silence_means_down(target)) {
        /* Start again, this time for the unit's last lines. */
        journal->activity->is_down = true;
        kill_child(journal);
        close_pipes(journal);
        start_child(journal);
    }
    journal->stopped_at = timestamp_now();
    loop_arm(target->context->loop, &journal->drain_timer, loop_now() + DRAIN_PERIOD);
}

bool journal_is_busy(const struct journal *journal) {
    return journal->child != 0;
}

void journal_close(struct journal *journal) {
    struct target *target = journal->log.target;
    if (journal->child) {
        target_fail(target, CAPTURE_LOGS, JOURNAL_FILE, "the run ended before all of the journal was read");
    } else if (!journal->log.ended && !journal->log.file) {
        target_absent(target, CAPTURE_LOGS, JOURNAL_FILE, "the journal showed no line of that unit");
        const char *advice = geteuid() == 0 ? "" : ", or run as root or in the group systemd-journal";
        target_warn(target, "the journal showed no line of that unit; check its name, reach back with --since%s",
                    advice);
    }
    kill_child(journal);
    vec_each(pid, &journal->killed)
        waitpid(*pid, NULL, 0);
    vec_free(&journal->killed);
    loop_disarm(target->context->loop, &journal->drain_timer);
    close_pipes(journal);
    disk_log_close(&journal->log);
    free(journal);
}
