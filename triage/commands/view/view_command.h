/* The steps that every view command shares: enter the sandbox, load each input, select a profile, and show the view.
 *
 * A command is a `struct view` and a table of options (view_flags.h), which fill in view_settings.h. The files named
 * *_commands.c define the commands, and view_table.h lists them. What they compute and print is in triage/views. */
#pragma once

#include "commands/core/command.h"
#include "commands/sandbox_broker/broker.h"
#include "commands/view/view_settings.h"
#include "views/display.h"

/* One view of one bundle. */
struct view_request {
    const struct view_settings *settings;
    struct view_session *session;
    struct display display;
    struct arena *arena; /* lives until the view has been shown */
};

/* Whether a REGEX follows the inputs. */
enum view_pattern { PATTERN_NONE, PATTERN_OPTIONAL, PATTERN_REQUIRED };

struct view {
    unsigned shapes;             /* the SHAPE_ flags of the evidence to load; 0 loads all */
    enum profile_kind only_kind; /* the one kind of profile that it needs; PROFILE_OTHER if it has no such limit */
    enum view_pattern pattern;
    size_t default_limit;   /* the rows shown on a terminal without -n */
    bool one_bundle;        /* the outputs for several bundles can't be concatenated */
    bool lists_problems;    /* its output includes the bundle's problems, so they are not printed as warnings */
    bool needs_only_totals; /* it needs each function's flat and cum, and no stacks */
    bool keeps_final_names; /* in machine-readable formats, it leaves names mangled where other tools do */
    bool needs_rules;       /* the rules tell it each product's request and event names */
    bool draws;             /* it may run dot, and save an image under a numbered name */
    bool browses;           /* it may open that image in the browser */

    /* Exactly one of these is set. The second is given the profile that the settings select. */
    struct error *(*show)(const struct view_request *request);
    struct error *(*show_profile)(const struct view_request *request, const struct selected_profile *selected);
};

/* The `run` function of every view command. */
int view_run(const struct invocation *invocation);

/* Enters the sandbox and lists the inputs. A leading BINARY and a trailing REGEX are moved from the arguments to the
 * settings. `parse_line` is NULL except for the shell. */
struct error *view_take_inputs(const struct invocation *invocation, broker_line_parser *parse_line,
                               struct input_list *inputs) MUST_USE;

/* Allows in `policy` what `view` needs from the broker with these settings. */
void view_add_to_policy(struct arena *arena, const struct view *view, const struct view_settings *settings,
                        struct broker_policy *policy);

/* Loads the bundle at `paths` into the session. */
struct error *view_open(const struct view *view, const struct view_settings *settings, struct string_list paths,
                        struct view_session *session) MUST_USE;
void view_close(struct view_session *session);

struct error *view_show(const struct view *view, const struct view_settings *settings, struct view_session *session,
                        const struct terminal *terminal) MUST_USE;

/* Fills in the rest of a `struct command` from its option table and the fields of its `struct view`. */
#define VIEW_COMMAND(table, ...) \
    .flags = (table), .settings_size = sizeof(struct view_settings), .run = view_run, .view = &(const struct view) { \
        __VA_ARGS__ \
    }
