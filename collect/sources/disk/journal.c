/* --unit: systemd's journal, through the machine's own journalctl, which reads whatever its journald writes. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/spawn.h"
#include "sources/disk/disk.h"
#include "sources/system/procfs.h"

#define LINGER (100 * MILLISECOND)

/* Without --since, the last lines that are taken for a service that is down. */
enum { DOWN_LINES = 10000 };

struct journal {
    struct disk_log log;
    pid_t child; /* 0 once it has been waited for */
    struct fd_watch output;
    int messages;
    int64_t latest; /* the time of a recent line */
    int64_t stopped;
    bool has_reached_back;
    struct timer linger;
};

static bool applies(const struct target *target) {
    return target->context->options->units.count && target_wants(target, CAPTURE_LOGS) && target->owns_local_files;
}

/* It ends in NULL. */
static char **command_for(struct arena *arena, const struct target *target) {
    static const char *const start[] = {
        "journalctl", "--follow", "--no-pager", "--quiet", "--all", "--utc", "--output=short-iso-precise"};
    const struct run_context *ctx = target->context;
    const struct options *options = ctx->options;
    char **words = arena_array(arena, char *, COUNT_OF(start) + options->units.count + 4), **next = words;
    for (size_t i = 0; i < COUNT_OF(start); i++)
        *next++ = arena_copy(arena, bytes_of(start[i]));
    bool takes_last_lines = target->is_down && !options->since;
    if (takes_last_lines) {
        *next++ = arena_printf(arena, "--lines=%d", DOWN_LINES);
    } else {
        int64_t since = MAX((ctx->schedule.start_date - options->since) / SECOND, 1);
        *next++ = arena_printf(arena, "--no-tail");
        *next++ = arena_printf(arena, "--since=@%lld", (long long)since);
    }
    if (options->since || takes_last_lines) /* or else newer versions follow the present boot only */
        *next++ = arena_printf(arena, "--merge");
    for (size_t i = 0; i < options->units.count; i++)
        *next++ = arena_printf(arena, "--unit=%s", options->units.items[i]);
    return words;
}

static void journal_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO(arena) arena = arena_new();
    AUTO_BUFFER action = {0};
    buffer_add_text(&action, "run");
    for (char **word = command_for(arena, target); *word; word++)
        buffer_printf(&action, " %s", *word);
    plan->add(plan, action.data, "journal.log", "the whole run");
}

/* The child gets none of our environment, which holds tokens, and a process group that Ctrl-C does not reach. */
static int spawn(char **command, int output, int messages, pid_t *child) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, messages, STDERR_FILENO);
    int failure = spawn_with_default_signals(child, command, (char *[]){NULL}, &files, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static void end_child(struct journal *journal) {
    if (!journal->child)
        return;
    loop_unwatch(journal->log.target->context->loop, &journal->output);
    kill(journal->child, SIGKILL);
    waitpid(journal->child, NULL, 0);
    journal->child = 0;
}

static void report_exit(struct journal *journal) {
    char room[512];
    ssize_t length = read(journal->messages, room, sizeof room);
    struct bytes said = bytes_trim((struct bytes){room, (size_t)MAX(length, 0)});
    said = bytes_skip(said, (size_t)(bytes_find_last(said, '\n') + 1));
    target_fail(journal->log.target, CAPTURE_LOGS, journal->log.name, "journalctl ended early%s%.*s%s",
                said.length ? ": " : "", BYTES_ARG(said),
                bytes_contains(said, "permission") ? " Run as root, or in the group systemd-journal" : "");
    journal->log.ended = true;
}

/* Returns whether there was anything to read. */
static bool read_some(struct journal *journal) {
    char room[64 << 10];
    ssize_t length = read(journal->output.fd, room, sizeof room);
    if (length == 0)
        report_exit(journal);
    struct bytes chunk = {room, (size_t)MAX(length, 0)};
    disk_log_write(&journal->log, chunk);
    struct bytes last_line = bytes_skip(chunk, (size_t)(bytes_find_last(bytes_trim(chunk), '\n') + 1));
    timestamp_consume(&last_line, &journal->latest);
    if (journal->log.ended)
        end_child(journal);
    return length > 0;
}

static void on_output(void *state) {
    read_some(state);
}

/* It has caught up when it sleeps with nothing left in the pipe, or has come to lines from after the end. */
static void on_linger(void *state) {
    struct journal *journal = state;
    struct procfs_task task;
    bool sleeps = journal->child && (!procfs_read_task(journal->child, 0, &task) || task.state == 'S');
    if (journal->child && ((!read_some(journal) && sleeps) || journal->latest > journal->stopped))
        end_child(journal);
    if (journal->child)
        loop_arm(journal->log.target->context->loop, &journal->linger, loop_now() + LINGER);
}

static void start_child(struct journal *journal) {
    struct target *target = journal->log.target;
    AUTO(arena) arena = arena_new();
    int output[2] = {-1, -1}, messages[2] = {-1, -1};
    pid_t child = 0;
    int failure = pipe2(output, O_CLOEXEC) || pipe2(messages, O_CLOEXEC | O_NONBLOCK)
                      ? errno
                      : spawn(command_for(arena, target), output[1], messages[1], &child);
    close(output[1]);
    close(messages[1]);
    journal->output.fd = output[0];
    journal->messages = messages[0];
    if (failure) {
        journal->log.ended = true;
        target_fail(target, CAPTURE_LOGS, journal->log.name,
                    "journalctl can't be run (%s); on a machine without systemd, use --log-file", strerror(failure));
        return;
    }
    journal->child = child;
    fcntl(output[0], F_SETFL, O_NONBLOCK);
    loop_watch(target->context->loop, &journal->output);
}

static void close_pipes(struct journal *journal) {
    close(journal->output.fd);
    close(journal->messages);
}

static void *journal_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct journal *journal = xmalloc(sizeof *journal);
    *journal = (struct journal){.log = {.target = target, .name = xstrdup("journal.log")},
                                .output = {on_output, journal, -1},
                                .linger = {.fire = on_linger, .context = journal},
                                .has_reached_back = target->is_down};
    start_child(journal);
    return journal;
}

static void journal_stop(void *state) {
    struct journal *journal = state;
    struct target *target = journal->log.target;
    if (journal->child && !journal->log.file && !journal->has_reached_back && disk_is_only_sign(target)) {
        target->is_down = true;
        end_child(journal);
        close_pipes(journal);
        start_child(journal);
    }
    journal->stopped = timestamp_now();
    loop_arm(journal->log.target->context->loop, &journal->linger, loop_now() + LINGER);
}

static bool journal_busy(const void *state) {
    return ((const struct journal *)state)->child != 0;
}

static void journal_close(void *state) {
    struct journal *journal = state;
    struct target *target = journal->log.target;
    if (journal->child) {
        target_fail(target, CAPTURE_LOGS, journal->log.name, "the run ended before all of the journal was read");
    } else if (!journal->log.ended && !journal->log.file) {
        target_absent(target, CAPTURE_LOGS, journal->log.name, "the journal showed no line of that unit");
        target_warn(target, "the journal showed no line of that unit; check its name, reach back with --since%s",
                    geteuid() ? ", or run as root or in the group systemd-journal" : "");
    }
    end_child(journal);
    loop_disarm(target->context->loop, &journal->linger);
    close_pipes(journal);
    disk_log_close(&journal->log);
    free(journal);
}

const struct source journal_source = {.describe = journal_describe,
                                      .open = journal_open,
                                      .stop = journal_stop,
                                      .busy = journal_busy,
                                      .close = journal_close};
