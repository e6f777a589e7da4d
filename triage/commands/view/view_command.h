/* What the commands that look into a bundle have in common: their settings, and the way from INPUT to output. */
#pragma once

#include "commands/broker/broker.h"
#include "commands/core/command.h"
#include "commands/core/input.h"
#include "views/bundle/goroutine_groups.h"
#include "views/display.h"
#include "views/profile/call_stats.h"
#include "views/select/sample_filter.h"

struct rulebook;

/* One struct serves all views, so that the shell can keep settings from one command to the next. */
struct view_settings {
    struct input_settings input;
    const char *output;
    int format; /* a position among the view's own formats, of which the first is for people */
    struct flag_count limit;
    bool full_names;

    struct selection selection;
    const char *base, *diff_base; /* an input, or "@" and one of the bundle's own snapshots */
    struct sample_filter_options filters;
    const char *pattern; /* the REGEX after the inputs */

    enum granularity granularity;
    bool cum, inverted;
    const char *node_fraction, *edge_fraction;
    const char *image_format; /* graph's format */
    struct string_list sources;

    const char *state;
    enum goroutine_groups_order order;
    struct flag_count depth;
    bool dumps;

    int level; /* a position among --level's words */
    bool templates;

    const struct rulebook *book; /* where the view needs rules */
};

/* A loaded bundle, and the last one that served as its base. */
struct view_session {
    struct bundle *bundle, *base;
    char *base_path;
    bool interactive;
};

/* One view of one bundle. */
struct view_request {
    const struct view_settings *settings;
    struct view_session *session;
    struct display display;
    struct arena *arena; /* lives until the view has been shown */
};

enum view_pattern { PATTERN_NONE, PATTERN_OPTIONAL, PATTERN_REQUIRED };

struct view {
    unsigned shapes; /* the SHAPE_ flags of what it shows; 0: all */
    enum view_pattern pattern;
    size_t default_limit;   /* how much it shows on a terminal, unless told */
    bool one_bundle;        /* its outputs can't follow one another */
    bool lists_problems;    /* it lists them itself */
    bool needs_only_totals; /* it needs no more than each function's flat and cum */
    bool keeps_final_names; /* its formats for programs have the rows that other tools give */
    bool needs_rules;       /* for the names that products give their requests and events */
    bool draws;             /* it may run dot, and save a picture under a name of its own */
    /* One of the two is set. The second gets the profile that the settings choose. */
    struct error *(*show)(const struct view_request *request);
    struct error *(*show_profile)(const struct view_request *request, const struct selected_profile *subject);
};

/* The `run` of every command that has a view. */
int view_run(const struct invocation *call);

/* Takes the inputs from a call's arguments, and moves a BINARY before them and a REGEX after them to its settings.
 * On the way, before any of them is opened, it enters the sandbox. `read_line` is the shell's, or NULL. */
struct error *view_take_inputs(const struct invocation *call, broker_line_parser *read_line, struct input_list *inputs)
    MUST_USE;

/* Adds what `command` may do outside the sandbox with these settings. */
void view_add_to_policy(struct arena *arena, const struct command *command, const struct view_settings *settings,
                        struct broker_policy *permits);

struct error *view_open(const struct view *view, const struct view_settings *settings, struct string_list paths,
                        struct view_session *session) MUST_USE;
void view_close(struct view_session *session);

struct error *view_show(const struct view *view, const struct view_settings *settings, struct view_session *session,
                        const struct terminal *terminal) MUST_USE;

/* The rest of a `struct command`, from its flags and the fields of its view. */
#define VIEW_COMMAND(table, ...) \
    .flags = (table), .settings_size = sizeof(struct view_settings), .run = view_run, .view = &(const struct view) { \
        __VA_ARGS__ \
    }

extern const struct command top_command, tree_command, peek_command, list_command, traces_command, tags_command,
    folded_command, export_command, goroutines_command, metrics_command, logs_command, ls_command, shell_command,
    flame_command, graph_command, requests_command, timeline_command;

/* Known only by pprof's names: as options, and in the shell. */
extern const struct command dot_command, svg_command, png_command, gif_command, pdf_command, web_command;
