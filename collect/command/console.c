#include "command/console.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "command/write_queue.h"

enum { DEFAULT_COLUMNS = 80, MIN_BAR_WIDTH = 5, COLUMNS_FOR_TEXT = 50 };

enum { MAX_PENDING_BYTES = 256 << 10, EXIT_TIMEOUT_MS = 1000 };

/* The process has one standard error and one standard output, whichever console writes to them. */
static struct {
    bool in_use; /* from console_new on */
    struct write_queue messages, paths;
    size_t dropped_messages;
} queues = {.messages.fd = STDERR_FILENO, .paths.fd = STDOUT_FILENO};

struct console console_new(bool quiet) {
    queues.in_use = true;
    const char *term = getenv("TERM");
    bool is_dumb = term && strcmp(term, "dumb") == 0;
    return (struct console){.quiet = quiet, .is_terminal = isatty(STDERR_FILENO) && !is_dumb};
}

static void flush_messages(int timeout_ms) {
    bool is_flushed = write_queue_flush(&queues.messages, timeout_ms);
    if (!is_flushed || !queues.dropped_messages)
        return;
    AUTO_FREE char *line =
        xasprintf("cprof-debug: %zu messages were dropped while standard error was blocked\n", queues.dropped_messages);
    queues.dropped_messages = 0;
    write_queue_add(&queues.messages, line);
}

void console_print(const char *message) {
    AUTO_BUFFER line = {0};
    buffer_add_text(&line, "cprof-debug: ");
    text_add_escaped(&line, bytes_of(message));
    buffer_add_byte(&line, '\n');
    if (!queues.in_use)
        fputs(buffer_text(&line), stderr);
    else if (queues.messages.pending.length > MAX_PENDING_BYTES)
        queues.dropped_messages++;
    else
        write_queue_add(&queues.messages, buffer_text(&line));
}

void console_print_path(const char *path) {
    AUTO_FREE char *line = xasprintf("%s\n", path);
    write_queue_add(&queues.paths, line);
}

void console_finish(bool signalled) {
    flush_messages(EXIT_TIMEOUT_MS);
    bool is_flushed = write_queue_flush(&queues.paths, EXIT_TIMEOUT_MS);
    if (is_flushed || signalled)
        return;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    write_queue_flush(&queues.paths, -1);
}

void console_clear_bar(struct console *console) {
    if (console->bar_shown)
        write_queue_add(&queues.messages, "\r\x1b[K");
    console->bar_shown = false;
}

static void on_message(void *context, enum message_level level, const char *message) {
    struct console *console = context;
    if (console->quiet && level == MESSAGE_INFO)
        return;
    console_clear_bar(console);
    console_print(message);
}

void console_say(struct console *console, enum message_level level, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    on_message(console, level, message);
}

static char *describe_progress(const struct run *run) {
    double left = round(timestamp_seconds(schedule_end(&run->context.schedule) - loop_now()));
    AUTO_BUFFER text = {0};
    if (run->context.phase == RUN_COLLECTING && left > 0)
        buffer_printf(&text, "%s left, ", units_duration(left).text);
    else if (run->context.phase != RUN_COLLECTING)
        buffer_add_text(&text, "waiting for the last answers, ");
    buffer_printf(&text, "snapshot %zu of %zu, %s", run->context.snapshot_count, run->context.schedule.count,
                  units_size((double)spool_size(run->reporter.spool)).text);
    if (run->reporter.failure_count)
        buffer_printf(&text, ", %zu failed", run->reporter.failure_count);
    return buffer_take(&text);
}

bool console_can_draw(const struct console *console) {
    if (console->quiet || !console->is_terminal)
        return false;
    if (!write_queue_flush(&queues.messages, 0))
        return false;
    /* A background job must not draw over the shell's prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground < 0 || foreground == getpgrp();
}

static int terminal_columns(void) {
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0)
        return DEFAULT_COLUMNS;
    return window.ws_col;
}

static void format_bar(struct buffer *line, double fraction, int width) {
    buffer_add_byte(line, '[');
    for (int i = 0; i < width; i++)
        buffer_add_byte(line, i + 0.5 <= fraction * width ? '#' : '.');
    if (isnan(fraction))
        buffer_add_text(line, "]    ?  ");
    else
        buffer_printf(line, "] %3.0f%%  ", floor(fraction * 100));
}

void console_draw_bar(struct console *console, double fraction, int max_width, const char *text) {
    int columns = terminal_columns();
    int width = MIN(max_width, columns - COLUMNS_FOR_TEXT);
    AUTO_BUFFER line = {0};
    if (width >= MIN_BAR_WIDTH)
        format_bar(&line, fraction, width);
    text_add_escaped(&line, bytes_of(text));
    /* The last column stays empty, since a line that has wrapped can't be drawn over. */
    size_t length = MIN(line.length, (size_t)columns - 1);
    while (length && (buffer_text(&line)[length] & 0xc0) == 0x80) /* a UTF-8 continuation byte */
        length--;
    AUTO_FREE char *bar = xasprintf("\r%.*s\x1b[K", (int)length, buffer_text(&line));
    write_queue_add(&queues.messages, bar);
    console->bar_shown = true;
}

static void on_progress(void *context) {
    struct console *console = context;
    const struct run *run = console->run;
    flush_messages(0);
    write_queue_flush(&queues.paths, 0);
    if (console->quiet || run->launch) /* a command has the terminal to itself */
        return;
    if (run->context.phase == RUN_WAITING) {
        console->snapshots_printed = 0;
        console->show_waiting(console->show_waiting_context);
    } else if (console_can_draw(console)) {
        AUTO_FREE char *text = describe_progress(run);
        double fraction = (double)(loop_now() - run->context.schedule.start) / (double)run->context.schedule.duration;
        console_draw_bar(console, fmin(fraction, 1), CONSOLE_WIDE_BAR, text);
    } else if (!console->is_terminal && console->snapshots_printed < run->context.snapshot_count) {
        AUTO_FREE char *text = describe_progress(run);
        console_print(text);
        console->snapshots_printed = run->context.snapshot_count;
    }
}

struct run_observer console_observer(struct console *console) {
    return (struct run_observer){on_message, on_progress, console};
}
