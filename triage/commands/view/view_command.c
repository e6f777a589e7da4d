#include "commands/view/view_command.h"

#include <unistd.h>

#include "commands/core/command_output.h"
#include "commands/core/rule_paths.h"
#include "commands/core/sandbox_setup.h"
#include "commands/core/symbolize.h"
#include "commands/view/view_profile.h"
#include "engine/rulebook.h"

static bool exists(const char *path) {
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

static const char *take_first(struct string_list *words) {
    words->count--;
    return *words->items++;
}

/* The pattern comes last. Someone who is used to grep puts it first, which is as plain where only it is no file. */
static const char *take_pattern(struct string_list *words, enum view_pattern need) {
    if (need == PATTERN_NONE || words->count < 2)
        return NULL;
    bool last_exists = exists(*vec_last(words));
    if (last_exists && !exists(words->items[0]))
        return take_first(words);
    return need == PATTERN_REQUIRED || !last_exists ? words->items[--words->count] : NULL;
}

void view_add_to_policy(struct arena *arena, const struct command *command, const struct view_settings *settings,
                        struct broker_policy *permits) {
    permits->output = settings->output;
    permits->may_draw = command->view->draws;
    permits->may_browse = command == &web_command;
    const char *bases[] = {settings->base, settings->diff_base};
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (bases[i] && bases[i][0] != '@')
            string_list_add(arena, &permits->readable, bases[i]);
    vec_each(source, &settings->sources)
        string_list_add(arena, &permits->readable, *source);
}

static struct error *confine(const struct invocation *call, broker_line_parser *read_line, struct string_list inputs) {
    const struct view_settings *settings = call->settings;
    struct sandbox_setup confinement = {.settings = &settings->input, .inputs = inputs, .read_line = read_line};
    view_add_to_policy(call->arena, call->command, settings, &confinement.policy);
    confinement.other_paths = confinement.policy.readable;
    return sandbox_setup_enter(&confinement);
}

static void free_book(void *book) {
    rulebook_free(book);
}

static struct error *load_rules(struct arena *arena, struct view_settings *settings) {
    struct string_list paths = rule_paths_list(arena, (struct string_list){0});
    struct rulebook *book = NULL;
    struct error *err = rulebook_load(paths.items, paths.count, &book);
    if (!err)
        arena_defer(arena, free_book, book);
    settings->book = book;
    return err;
}

struct error *view_take_inputs(const struct invocation *call, broker_line_parser *read_line,
                               struct input_list *inputs) {
    struct view_settings *settings = call->settings;
    const struct view *view = call->command->view;
    struct string_list words = call->arguments;
    struct error *err = NULL;
    if (!settings->pattern)
        settings->pattern = take_pattern(&words, view->pattern);
    if (!settings->pattern && view->pattern == PATTERN_REQUIRED)
        return error_new("name an input and then a function, as in `cprof-triage %s bundle.tar.gz ServeHTTP`",
                         call->command->name);
    if (view->needs_rules && (err = load_rules(call->arena, settings)))
        return err;
    if ((err = confine(call, read_line, words)))
        return err;
    /* As a setting, the program also names the base, and the profiles in an archive. */
    if (words.count > 1 && symbolizer_can_read(words.items[0]))
        err = flags_set(call->arena, flags_list(call->arena, input_flags), "binary", take_first(&words),
                        &settings->input);
    if (err || (err = input_split(call->arena, words, inputs)))
        return err;
    if (view->one_bundle && inputs->count > 1)
        return error_new("%s takes one bundle at a time, and %s is a second", call->command->name,
                         inputs->items[1].items[0]);
    return command_output_check_path(settings->output, words);
}

struct error *view_open(const struct view *view, const struct view_settings *settings, struct string_list paths,
                        struct view_session *session) {
    struct input_settings input = settings->input;
    input.load.skip = view->shapes ? ~view->shapes : 0;
    input.load.any_format = view->lists_problems;
    input.load.read_again = view->shapes & SHAPE_LOG;
    struct error *err = input_load(&input, paths, &session->bundle);
    if (!err && !view->lists_problems)
        input_warn_problems(&input, session->bundle);
    return err;
}

void view_close(struct view_session *session) {
    bundle_free(session->bundle);
    bundle_free(session->base);
    free(session->base_path);
}

/* Unless told, a view is cut short only for a person: a program that reads it would miss the rest. */
static size_t limit_of(const struct view *view, const struct view_settings *settings, bool for_person) {
    if (settings->limit.given)
        return settings->limit.value;
    return for_person && !settings->format ? view->default_limit : 0;
}

struct error *view_show(const struct view *view, const struct view_settings *settings, struct view_session *session,
                        const struct terminal *terminal) {
    AUTO(arena) arena = arena_new();
    size_t limit = limit_of(view, settings, terminal->width || (session->interactive && !settings->output));
    struct view_request request = {settings, session, {terminal, limit, settings->full_names}, arena};
    if (view->show)
        return view->show(&request);
    AUTO(selected_profile) subject = NULL;
    struct error *err = view_profile_prepare(settings, session, &subject);
    if (err)
        return err;
    view_profile_warn_omitted(settings, session, subject);
    return view->show_profile(&request, subject);
}

static struct error *show_input(const struct invocation *call, struct string_list paths,
                                const struct terminal *terminal, bool among_others) {
    const struct view_settings *settings = call->settings;
    __attribute__((cleanup(view_close))) struct view_session session = {0};
    struct error *err = view_open(call->command->view, settings, paths, &session);
    if (err)
        return err;
    if (among_others && !settings->format)
        terminal_wrap(terminal, STYLE_CYAN, "==> %s <==", session.bundle->path);
    return view_show(call->command->view, settings, &session, terminal);
}

static bool shows_only_totals(const struct view *view, const struct view_settings *settings) {
    return view->needs_only_totals && settings->granularity == BY_FUNCTION && !settings->base && !settings->diff_base &&
           !sample_filter_is_set(&settings->filters);
}

int view_run(const struct invocation *call) {
    struct view_settings *settings = call->settings;
    settings->input.keep_final_names = call->command->view->keeps_final_names && settings->format;
    struct input_list inputs = {0};
    struct error *err = view_take_inputs(call, NULL, &inputs);
    if (err)
        return command_fail(err);
    settings->input.load.totals_only = shows_only_totals(call->command->view, settings);
    AUTO(command_output) output = command_output_new(settings->output);
    size_t failures = 0;
    vec_each(paths, &inputs) {
        err = show_input(call, *paths, command_output_terminal(output), inputs.count > 1);
        fflush(command_output_terminal(output)->out);
        failures += command_fail(err) != EXIT_TRIAGED;
    }
    if (failures < inputs.count && (err = command_output_finish(output)))
        return command_fail(err);
    return failures ? EXIT_UNUSABLE : EXIT_TRIAGED;
}
