/* The options of the diagnose command, and what it has loaded before it turns to the bundles. */
#pragma once

#include "commands/core/input.h"
#include "report/index/batch_index.h"
#include "report/report.h"

struct report_format {
    const char *name;
    const char *extensions; /* separated by spaces; reports are written with the first */
    void (*print)(const struct report *report, const struct terminal *terminal);
    batch_index_printer *print_index;
};

struct diagnose_settings {
    const char *format, *fail_on, *baseline, *output;
    struct string_list rules;
    struct input_settings input;

    bool batch, index;
    const char *reports, *timeout;
    struct flag_count jobs;
};

struct diagnose_job {
    const struct diagnose_settings *settings;
    const struct report_format *format;
    const struct rulebook *book;
    const struct bundle *baseline; /* or NULL */
    int fail_verdict;              /* this verdict or a worse one exits with EXIT_FINDING */
    struct input_list inputs;
};
