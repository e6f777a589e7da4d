/* Messages and progress, on standard error: a bar on a terminal, and a line for each snapshot elsewhere. */
#pragma once

#include "run/run.h"

struct console {
    const struct run *run; /* must be set before the run collects */
    bool quiet, terminal;
    bool bar_shown;
    size_t snapshots_told;
    void (*show_wait)(struct console *console); /* the progress of a watch that waits */
};

/* From here on, no output waits for its reader, and console_finish must be called before the program exits. */
struct console console_new(bool quiet);

/* Writes what is still pending. Messages are given up if their reader is blocked. A bundle's path is waited for,
 * until a signal comes, unless one has come already. */
void console_finish(bool signalled);

/* The console must outlive it. */
struct run_observer console_observer(struct console *console);

enum { CONSOLE_WIDE_BAR = 30, CONSOLE_SHORT_BAR = 10 };

/* "[####......]  40%  <words>", in place of the bar before. `share` may be NaN. */
bool console_can_draw(const struct console *console);
void console_draw_bar(struct console *console, double share, int widest, const char *words);
void console_clear_bar(struct console *console);

/* "cprof-debug: <message>", with nothing in it that a terminal would act on. */
void console_print(const char *message);

/* A bundle's path, on standard output. */
void console_print_path(const char *path);
