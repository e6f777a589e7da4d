/* What the user asked for. command/flags.c fills it in, and every other folder only reads it.
 * Its strings and lists live in its arena. Durations are in nanoseconds. */
#pragma once

#include "base/string_list.h"
#include "net/http_access.h"
#include "options/capture.h"
#include "store/output.h"

/* See docs/watching.md. */
struct watch_options {
    bool enabled;
    struct string_list conditions;
    int64_t keep, check_period, cool_down;
    int64_t max_bundles, max_disk;
};

/* See docs/collecting.md. NULL means not given. The URL and the headers are secrets. */
struct upload_options {
    const char *url, *form_field, *ca_file;
    struct string_list headers;
};

/* Where more targets come from; see docs/fleets.md. NULL and 0 mean not given. */
struct fleet_options {
    const char *targets_file, *members, *pod;
    const char *selector; /* "" if only `pod` was given */
    const char *namespace, *container, *kubeconfig, *context, *port;
    int64_t connections;
    bool trust_discovered;
};

enum { DEFAULT_FREQUENCY = 97, DEFAULT_DUMP_LIMIT = 10000 };

struct options {
    struct arena *arena;
    struct string_list targets, process_names;
    struct string_list pids;    /* includes those found for `process_names` */
    struct string_list command; /* what follows `--`; its items end in NULL */
    bool all_processes;
    struct fleet_options fleet;
    const char *service; /* a product's name, a file, or NULL */
    int64_t duration;
    bool has_duration; /* --duration was given */
    int64_t interval;  /* 0: the schedule chooses */
    struct capture_choice captures;
    struct bundle_output output;

    const char *log_level;  /* NULL: debug, or info if that is too much */
    int64_t since;          /* how far back logs are read; 0: from the start of the run */
    int64_t trace_duration; /* 0: it depends on the run's duration */
    int64_t dump_limit;     /* in goroutines */
    int64_t frequency;      /* of native CPU samples, in Hz */
    int64_t timeout;        /* --patience, for the first and the last replies; 0: the defaults */
    bool no_gc, trace_allocations;

    const char *settings[SETTING_COUNT]; /* for every target that the user named */
    struct string_list redact;
    struct string_list log_files, units, includes;

    struct watch_options watch;
    const char *ticket, *note; /* or NULL */
    int64_t max_size;          /* of the archive, in bytes; 0: no limit */
    struct upload_options upload;

    bool dry_run, quiet, help, help_all, version;
};

static inline bool options_want_local_files(const struct options *options) {
    return options->log_files.count || options->units.count || options->includes.count;
}
