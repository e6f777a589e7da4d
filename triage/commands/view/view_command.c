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

/* The pattern normally comes last. It may also come first, as for grep, if that word is no file and the last one is. */
static const char *take_pattern(struct string_list *words, enum view_pattern need) {
    if (need == PATTERN_NONE || words->count < 2)
        return NULL;
    const char *last = *vec_last(words);
    bool last_exists = exists(last);
    if (last_exists && !exists(words->items[0]))
        return take_first(words);
    if (last_exists && need == PATTERN_OPTIONAL)
        return NULL;
    words->count--;
    return last;
}

void view_add_to_policy(struct arena *arena, const struct view *view, const struct view_settings *settings,
                        struct broker_policy *policy) {
    policy->output = settings->output;
    policy->may_draw = view->draws;
    policy->may_browse = view->browses;
    const char *bases[] = {settings->base, settings->diff_base};
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (bases[i] && bases[i][0] != '@')
            string_list_add(arena, &policy->readable, bases[i]);
    vec_each(source, &settings->sources)
        string_list_add(arena, &policy->readable, *source);
}

static struct error *enter_sandbox(const struct invocation *invocation, broker_line_parser *parse_line,
                                   struct string_list inputs) {
    const struct view_settings *settings = invocation->settings;
    struct sandbox_setup setup = {.settings = &settings->input, .inputs = inputs, .parse_line = parse_line};
    view_add_to_policy(invocation->arena, invocation->command->view, settings, &setup.policy);
    setup.other_paths = setup.policy.readable;
    return sandbox_setup_enter(&setup);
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

struct error *view_take_inputs(const struct invocation *invocation, broker_line_parser *parse_line,
                               struct input_list *inputs) {
    struct view_settings *settings = invocation->settings;
    const struct view *view = invocation->command->view;
    struct string_list words = invocation->arguments;
    struct error *err = NULL;
    if (!settings->pattern)
        settings->pattern = take_pattern(&words, view->pattern);
    if (!settings->pattern && view->pattern == PATTERN_REQUIRED)
        return error_new("name an input and then a function, as in `cprof-triage %s bundle.tar.gz ServeHTTP`",
                         invocation->command->name);
    if (view->needs_rules)
        err = load_rules(invocation->arena, settings);
    if (!err)
        err = enter_sandbox(invocation, parse_line, words);
    if (err)
        return err;
    /* A leading BINARY becomes --binary, so that it also applies to the base and to the profiles in an archive. */
    if (words.count > 1 && symbolizer_can_read(words.items[0]))
        err = flags_set(invocation->arena, flags_list(invocation->arena, input_flags), "binary", take_first(&words),
                        &settings->input);
    if (!err)
        err = input_split(invocation->arena, words, inputs);
    if (err)
        return err;
    if (view->one_bundle && inputs->count > 1)
        return error_new("%s takes one bundle at a time, and %s is a second", invocation->command->name,
                         inputs->items[1].items[0]);
    return command_output_check_path(settings->output, words);
}

/* The kinds of profile that the view cannot show with these settings. */
static profile_kinds unused_kinds(const struct view *view, const struct view_settings *settings) {
    if (view->shapes && !(view->shapes & SHAPE_PROFILES))
        return PROFILE_ALL_KINDS;
    enum profile_kind kind = view->only_kind;
    if (view->show_profile && settings->selection.kind)
        profile_kind_parse(bytes_of(settings->selection.kind), &kind);
    return PROFILE_ALL_KINDS & ~profile_kinds_needed_for(kind);
}

struct error *view_open(const struct view *view, const struct view_settings *settings, struct string_list paths,
                        struct view_session *session) {
    struct input_settings input = settings->input;
    input.load.skip = view->shapes ? ~view->shapes : 0;
    input.load.skip_kinds = unused_kinds(view, settings);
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

/* Without -n, only text for a person is truncated. A program that reads the output would not notice the missing rows.
 */
static size_t row_limit(const struct view *view, const struct view_settings *settings, bool interactive) {
    if (settings->limit.given)
        return settings->limit.value;
    return interactive && !settings->format ? view->default_limit : 0;
}

struct error *view_show(const struct view *view, const struct view_settings *settings, struct view_session *session,
                        const struct terminal *terminal) {
    AUTO(arena) arena = arena_new();
    bool interactive = terminal->width || (session->interactive && !settings->output);
    size_t limit = row_limit(view, settings, interactive);
    struct view_request request = {settings, session, {terminal, limit, settings->full_names}, arena};
    if (view->show)
        return view->show(&request);
    AUTO(selected_profile) selected = NULL;
    struct error *err = view_profile_prepare(settings, session, &selected);
    if (err)
        return err;
    view_profile_warn_omitted(settings, session, selected);
    return view->show_profile(&request, selected);
}

static struct error *show_input(const struct invocation *invocation, struct string_list paths,
                                const struct terminal *terminal, bool is_one_of_many) {
    const struct view_settings *settings = invocation->settings;
    __attribute__((cleanup(view_close))) struct view_session session = {0};
    struct error *err = view_open(invocation->command->view, settings, paths, &session);
    if (err)
        return err;
    if (is_one_of_many && !settings->format)
        terminal_wrap(terminal, STYLE_CYAN, "==> %s <==", session.bundle->path);
    return view_show(invocation->command->view, settings, &session, terminal);
}

static bool shows_only_totals(const struct view *view, const struct view_settings *settings) {
    return view->needs_only_totals && settings->granularity == BY_FUNCTION && !settings->base && !settings->diff_base &&
           !sample_filter_is_set(&settings->filters);
}

int view_run(const struct invocation *invocation) {
    struct view_settings *settings = invocation->settings;
    settings->input.keep_final_names = invocation->command->view->keeps_final_names && settings->format;
    struct input_list inputs = {0};
    struct error *err = view_take_inputs(invocation, NULL, &inputs);
    if (err)
        return command_fail(err);
    settings->input.load.totals_only = shows_only_totals(invocation->command->view, settings);
    AUTO(command_output) output = command_output_new(settings->output);
    size_t failures = 0;
    vec_each(paths, &inputs) {
        err = show_input(invocation, *paths, command_output_terminal(output), inputs.count > 1);
        fflush(command_output_terminal(output)->out);
        if (err) {
            command_fail(err);
            failures++;
        }
    }
    /* Finishing would create the output file, or empty an existing one. */
    if (failures == inputs.count)
        return EXIT_UNUSABLE;
    err = command_output_finish(output);
    if (err)
        return command_fail(err);
    return failures ? EXIT_UNUSABLE : EXIT_TRIAGED;
}
