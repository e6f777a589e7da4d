/* Messages and progress, on standard error. Progress is a bar on a terminal, and a line for each snapshot elsewhere. */
#pragma once

#include "run/run.h"

struct console {
    const struct run *run; /* it must be set before the run collects */
    bool quiet, is_terminal;
    bool bar_shown;
    size_t snapshots_printed;
    /* Shows the progress of a watch that is waiting. */
    void (*show_waiting)(void *context);
    void *show_waiting_context;
};

/* From this call on, no output waits for its reader, and console_finish must be called before the program exits. */
struct console console_new(bool quiet);

/* Writes what is still queued. Messages are dropped if their reader is blocked. A bundle's path is waited for until a
 * signal arrives, unless one has arrived already. */
void console_finish(bool signalled);

/* The console must outlive the observer. */
struct run_observer console_observer(struct console *console);

/* Prints "cprof-debug: <message>", with control characters escaped. */
void console_print(const char *message);

/* The same, but it first clears the bar, and obeys --quiet. */
void console_say(struct console *console, enum message_level level, const char *format, ...) PRINTF_LIKE(3, 4);

/* Prints a bundle's path on standard output. */
void console_print_path(const char *path);

enum { CONSOLE_WIDE_BAR = 30, CONSOLE_SHORT_BAR = 10 };

bool console_can_draw(const struct console *console);

/* Draws "[####......]  40%  <text>" over the previous bar. `fraction` may be NaN. */
void console_draw_bar(struct console *console, double fraction, int max_width, const char *text);
void console_clear_bar(struct console *console);
