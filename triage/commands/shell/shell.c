#include "commands/shell/shell.h"

#include <signal.h>

#include "base/text.h"
#include "commands/core/command_output.h"
#include "commands/core/help.h"
#include "commands/sandbox_broker/broker_client.h"
#include "commands/shell/completion.h"
#include "commands/shell/shell_line.h"
#include "commands/view/view_flags.h"
#include "commands/view/view_profile.h"
#include "commands/view/view_table.h"
#include "loader/plausibility.h"
#include "report/report.h"

/* The options that NAME=VALUE sets for the rest of the session. */
static const struct flag session_flags[] = {
    FLAGS_INCLUDE(view_flags_rows, 0),
    FLAGS_INCLUDE(view_flags_source, 0),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAGS_INCLUDE(view_flags_profile, 0),
    FLAGS_RARE,
    FLAG_TEXT("edgefraction", VIEW_AT(edge_fraction), "FRACTION", "drop calls with less than that share"),
    {0},
};

static const struct flag flags[] = {
    FLAGS_INCLUDE(session_flags, 0),
    FLAGS_INCLUDE(input_flags, VIEW_AT(input)),
    {0},
};

static const char help_text[] =
    "top, top5 -cum      the largest functions; `top json -runtime` focuses and ignores\n"
    "tree, peek REGEX    callers and callees\n"
    "list REGEX          line by line; set source=DIR first\n"
    "traces, tags        whole stacks; labels\n"
    "findings            the diagnosis\n"
    "goroutines, requests, timeline, metrics [REGEX], logs [REGEX], ls\n"
    "flame, svg, png     a flame graph or the call graph, as a file; web opens the call graph\n"
    "folded, export      for other tools; any view can end in `> FILE`\n"
    "\n"
    "profile=heap  sample_index=alloc_space  target=NAME  snapshot=2  base=@first\n"
    "focus=REGEX  ignore=REGEX  hide=REGEX  tagfocus=KEY=REGEX  nodecount=30  cum\n"
    "These last until they are set again. `focus=` clears one, and `:` all filters.\n"
    "\n"
    "options, help VIEW, quit. Tab completes, and the arrows go through history.\n";

struct shell {
    struct arena *arena; /* holds the lines, because settings point into them */
    struct view_session session;
    struct view_settings settings;
    struct flag_list session_flags;
    struct string_list inputs;
    struct diagnosis *diagnosis; /* NULL until it is needed */
};

static const struct diagnosis *diagnosis_of(struct shell *shell) {
    if (!shell->diagnosis) {
        plausibility_check(shell->session.bundle);
        shell->diagnosis = diagnosis_make(shell->settings.book, shell->session.bundle, report_add_short_name);
    }
    return shell->diagnosis;
}

static struct error *show_findings(struct shell *shell) {
    AUTO(command_output) output = command_output_new(NULL);
    struct report report = {.diagnosis = diagnosis_of(shell), .inputs = {shell->inputs.items, shell->inputs.count}};
    text_report_print(&report, command_output_terminal(output));
    return command_output_finish(output);
}

/* Until the user sets a target, views show the target of the first finding. */
static void choose_default_target(struct shell *shell, struct view_settings *settings) {
    if (settings->selection.target || shell->session.bundle->targets.count < 2)
        return;
    const struct finding *first = diagnosis_of(shell)->findings;
    if (first && first->severity > SEVERITY_INFO && first->target->evidence.profiles.count)
        settings->selection.target = first->target->name;
}

static struct error *show_view(struct shell *shell, const struct command *command, struct string_list words) {
    struct view_settings settings = shell->settings;
    struct error *err = shell_line_apply(shell->arena, command, words, &settings);
    if (!err)
        err = command_output_check_path(settings.output, shell->inputs);
    if (err)
        return err;
    /* A sample type that was set for one kind of profile does not apply to another. */
    if (settings.selection.kind != shell->settings.selection.kind &&
        settings.selection.sample_index == shell->settings.selection.sample_index)
        settings.selection.sample_index = NULL;
    if (command->view->show_profile || command == &goroutines_command)
        choose_default_target(shell, &settings);
    AUTO(command_output) output = command_output_new(settings.output);
    err = view_show(command->view, &settings, &shell->session, command_output_terminal(output));
    return err ? err : command_output_finish(output);
}

static struct error *check_settings(struct shell *shell, const struct view_settings *settings) {
    AUTO(selected_profile) selected = NULL;
    return view_profile_prepare(settings, &shell->session, &selected);
}

/* A value that would make every later view fail is refused, unless the settings were already invalid. */
static struct error *set_option(struct shell *shell, const char *name, const char *value) {
    struct view_settings changed = shell->settings;
    struct error *err = flags_set(shell->arena, shell->session_flags, name, value, &changed);
    if (err)
        return err;
    if (changed.selection.kind != shell->settings.selection.kind) {
        changed.selection.sample_index = NULL;
        changed.selection.snapshot = NULL;
    }
    AUTO(error) new_error = check_settings(shell, &changed);
    if (new_error) {
        AUTO(error) old_error = check_settings(shell, &shell->settings);
        if (!old_error)
            return TAKE(new_error);
    }
    shell->settings = changed;
    return NULL;
}

/* Prints NAME=VALUE, unless the option is not set. */
static void print_option(const struct terminal *terminal, const struct flag *flag, const void *field) {
    if (flag->type == FLAG_TYPE_SWITCH) {
        if (*(const bool *)field)
            terminal_line(terminal, STYLE_PLAIN, "%s=true", flag->name);
    } else if (flag->type == FLAG_TYPE_TEXT) {
        const char *text = *(const char *const *)field;
        if (text)
            terminal_line(terminal, STYLE_PLAIN, "%s=%s", flag->name, text);
    } else if (flag->type == FLAG_TYPE_COUNT) {
        const struct flag_count *count = field;
        if (count->given)
            terminal_line(terminal, STYLE_PLAIN, "%s=%zu", flag->name, count->value);
    } else if (flag->type == FLAG_TYPE_LIST) {
        const struct string_list *list = field;
        for (size_t i = 0; i < list->count; i++)
            terminal_line(terminal, STYLE_PLAIN, "%s=%s", flag->name, list->items[i]);
    } else if (flag->type == FLAG_TYPE_CHOICE) {
        struct bytes choices = bytes_of(flag->value_name);
        struct bytes choice = bytes_cut(&choices, '|');
        for (int i = 0; i < *(const int *)field; i++)
            choice = bytes_cut(&choices, '|');
        terminal_line(terminal, STYLE_PLAIN, "%s=%.*s", flag->name, BYTES_ARG(choice));
    }
}

/* Prints each setting once, under the first of its names. */
static struct error *show_options(const struct shell *shell) {
    AUTO(command_output) output = command_output_new(NULL);
    bool shown[sizeof shell->settings] = {0};
    vec_each(flag, &shell->session_flags) {
        if (flag->type == FLAG_TYPE_PRESET || shown[flag->offset])
            continue;
        shown[flag->offset] = true;
        print_option(command_output_terminal(output), flag, (const char *)&shell->settings + flag->offset);
    }
    return command_output_finish(output);
}

static struct error *show_help(struct string_list words) {
    const struct command *topic = words.count > 1 ? shell_line_command(words.items[1]) : NULL;
    if (topic)
        return help_show(topic, (struct string_list){0}, false);
    AUTO(command_output) output = command_output_new(NULL);
    fputs(help_text, command_output_terminal(output)->out);
    return command_output_finish(output);
}

static struct error *unknown_command(const struct shell *shell, const char *word) {
    struct text_suggestion suggestion = {.typed = word};
    struct command_list views = view_table_commands();
    for (size_t i = 0; i < views.count; i++)
        text_suggestion_consider(&suggestion, views.items[i]->name);
    vec_each(flag, &shell->session_flags)
        text_suggestion_consider(&suggestion, flag->name);
    if (suggestion.best)
        return error_new("there is no command %s; did you mean %s?", word, suggestion.best);
    return error_new("there is no command %s; `help` lists them", word);
}

static struct error *run_words(struct shell *shell, struct string_list words) {
    const char *first = words.items[0];
    const struct command *command = shell_line_command(first);
    if (command)
        return show_view(shell, command, words);
    if (strcmp(first, "help") == 0 || strcmp(first, "?") == 0)
        return show_help(words);
    if (strcmp(first, "findings") == 0)
        return show_findings(shell);
    if (strcmp(first, "options") == 0 || strcmp(first, "o") == 0)
        return show_options(shell);
    if (strcmp(first, ":") == 0) {
        shell->settings.filters = (struct sample_filter_options){0};
        return NULL;
    }
    if (flags_find(shell->session_flags, bytes_of(first)))
        return set_option(shell, first, words.count > 1 ? words.items[1] : NULL);
    /* As in pprof, the name of a sample type selects it. */
    struct view_settings typed = shell->settings;
    typed.selection.sample_index = first;
    AUTO(error) no_such_type = check_settings(shell, &typed);
    if (no_such_type)
        return unknown_command(shell, first);
    return set_option(shell, "sample-index", first);
}

/* Splits a line into words. An assignment, NAME=VALUE, gives exactly those two. */
static struct error *split_line(struct arena *arena, struct bytes line, struct string_list *words,
                                bool *is_assignment) {
    struct bytes value = line;
    struct bytes name = bytes_trim(bytes_cut(&value, '='));
    *is_assignment = bytes_contains(line, "=") && !bytes_contains(name, " ");
    if (!*is_assignment)
        return shell_line_split(arena, line, words);

    struct string_list value_words = {0};
    struct error *err = shell_line_split(arena, value, &value_words);
    if (err)
        return err;
    /* A single word loses its quotes. Anything else is taken as it was typed. */
    const char *text = value_words.count == 1 ? value_words.items[0] : arena_copy(arena, bytes_trim(value));
    *words = (struct string_list){0};
    string_list_add(arena, words, arena_copy(arena, name));
    string_list_add(arena, words, text);
    return NULL;
}

static struct error *run_line(struct shell *shell, struct bytes line) {
    struct string_list words = {0};
    bool is_assignment = false;
    struct error *err = split_line(shell->arena, line, &words, &is_assignment);
    if (err)
        return err;
    if (is_assignment)
        return set_option(shell, words.items[0], words.items[1]);
    return run_words(shell, words);
}

/* Runs in the broker, which must learn what a line may read or write from the user, and not from the sandbox. */
static void add_line_to_policy(struct arena *arena, struct bytes line, struct broker_policy *policy) {
    struct string_list words = {0};
    bool is_assignment = false;
    AUTO(error) err = split_line(arena, bytes_trim(line), &words, &is_assignment);
    if (err || words.count == 0)
        return;
    struct view_settings settings = {0};
    const struct command *command = is_assignment ? NULL : shell_line_command(words.items[0]);
    if (command) {
        err = shell_line_apply(arena, command, words, &settings);
    } else {
        command = &shell_command;
        const char *value = words.count > 1 ? words.items[1] : NULL;
        err = flags_set(arena, flags_list(arena, session_flags), words.items[0], value, &settings);
    }
    if (!err)
        view_add_to_policy(arena, command->view, &settings, policy);
}

static struct error *print_greeting(struct shell *shell) {
    AUTO(command_output) output = command_output_new(NULL);
    AUTO(selected_profile) selected = NULL;
    struct view_settings settings = shell->settings;
    choose_default_target(shell, &settings);
    AUTO(error) err = view_profile_prepare(&settings, &shell->session, &selected);
    if (err)
        command_warn("%s", error_message(err));
    else
        display_heading(&(struct display){.terminal = command_output_terminal(output)}, selected);
    terminal_wrap(command_output_terminal(output), STYLE_DIM,
                  "Try findings, top, peek NAME, profile=heap, goroutines, ls or help.");
    return command_output_finish(output);
}

/* At the prompt, Ctrl-C discards the line and does not end the shell. */
static bool read_line(struct shell *shell, bool interactive, struct buffer *line) {
    struct sigaction before;
    sigaction(SIGINT, interactive ? &(struct sigaction){.sa_handler = SIG_IGN} : NULL, &before);
    bool more = broker_client_read_line(
        completion_suggest, &(struct completion_context){shell->session.bundle, shell->session_flags}, line);
    sigaction(SIGINT, &before, NULL);
    return more;
}

/* A failed command makes the exit status nonzero only if the lines come from a script. */
static int run_loop(struct shell *shell, bool interactive) {
    if (interactive)
        command_fail(print_greeting(shell));
    int status = EXIT_TRIAGED;
    AUTO_BUFFER typed = {0};
    while (read_line(shell, interactive, &typed)) {
        struct bytes line = bytes_trim(buffer_bytes(&typed));
        if (bytes_is(line, "quit") || bytes_is(line, "exit") || bytes_is(line, "q"))
            break;
        if (line.length && line.data[0] != '#') {
            struct error *err = run_line(shell, line);
            if (err)
                status = command_fail(err);
        }
        command_warn_truncated(NULL);
    }
    return interactive ? EXIT_TRIAGED : status;
}

static int run(const struct invocation *invocation) {
    struct input_list inputs = {0};
    bool interactive = line_editor_is_interactive();
    struct error *err = view_take_inputs(invocation, add_line_to_policy, &inputs);
    if (err)
        return command_fail(err);
    if (strcmp(inputs.items[0].items[0], "-") == 0)
        return command_fail(error_new("the shell reads its commands from standard input; name a file to look into"));
    struct shell shell = {
        .arena = invocation->arena,
        .session.interactive = true,
        .settings = *(const struct view_settings *)invocation->settings,
        .session_flags = flags_list(invocation->arena, session_flags),
        .inputs = inputs.items[0],
    };
    err = view_open(invocation->command->view, &shell.settings, shell.inputs, &shell.session);
    int status = err ? command_fail(err) : run_loop(&shell, interactive);
    diagnosis_free(shell.diagnosis);
    view_close(&shell.session);
    return status;
}

const struct command shell_command = {
    .name = "shell",
    .usage = "INPUT…",
    .summary = "A prompt like pprof's, with every view. `help` there lists its commands.",
    .examples = "  cprof-triage shell bundle.tar.gz\n"
                "  printf 'profile=heap\\ntop5 -cum\\n' | cprof-triage shell bundle.tar.gz\n",
    .flags = flags,
    .settings_size = sizeof(struct view_settings),
    .run = run,
    .view = &(const struct view){.shapes = SHAPE_PROFILES | SHAPE_SERIES | SHAPE_LOG | SHAPE_RECORDS,
                                 .one_bundle = true,
                                 .needs_rules = true},
};
