#include "commands/view.h"

#include <unistd.h>

#include "commands/confine.h"
#include "commands/naming.h"
#include "commands/output.h"
#include "commands/rule_paths.h"
#include "commands/subject.h"
#include "engine/rulebook.h"

static bool exists(const char *path) {
    return strcmp(path, "-") == 0 || access(path, F_OK) == 0;
}

static const char *take_first(struct words *words) {
    words->count--;
    return *words->items++;
}

/* The pattern comes last. Someone who is used to grep puts it first, which is as plain where only it is no file. */
static const char *take_pattern(struct words *words, enum view_pattern need) {
    if (need == PATTERN_NONE || words->count < 2)
        return NULL;
    bool last_exists = exists(*vec_last(words));
    if (last_exists && !exists(words->items[0]))
        return take_first(words);
    return need == PATTERN_REQUIRED || !last_exists ? words->items[--words->count] : NULL;
}

void view_permit(struct arena *arena, const struct command *command, const struct view_settings *settings,
                 struct permits *permits) {
    permits->output = settings->output;
    permits->draws = command->view->draws;
    permits->browses = command == &web_command;
    const char *bases[] = {settings->base, settings->diff_base};
    for (size_t i = 0; i < COUNT_OF(bases); i++)
        if (bases[i] && bases[i][0] != '@')
            words_add(arena, &permits->readable, bases[i]);
    vec_each(source, &settings->sources)
        words_add(arena, &permits->readable, *source);
}

static struct error *confine(const struct call *call, helper_line_reader *read_line, struct words inputs) {
    const struct view_settings *settings = call->settings;
    struct confinement confinement = {.settings = &settings->input, .inputs = inputs, .read_line = read_line};
    view_permit(call->arena, call->command, settings, &confinement.permits);
    confinement.others = confinement.permits.readable;
    return confine_command(&confinement);
}

static void free_book(void *book) {
    rulebook_free(book);
}

static struct error *load_rules(struct arena *arena, struct view_settings *settings) {
    struct words paths = rule_paths_list(arena, (struct words){0});
    struct rulebook *book = NULL;
    struct error *err = rulebook_load(paths.items, paths.count, &book);
    if (!err)
        arena_defer(arena, free_book, book);
    settings->book = book;
    return err;
}

struct error *view_take_inputs(const struct call *call, helper_line_reader *read_line, struct input_list *inputs) {
    struct view_settings *settings = call->settings;
    const struct view *view = call->command->view;
    struct words words = call->arguments;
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
    return output_check(settings->output, words);
}

struct error *view_open(const struct view *view, const struct view_settings *settings, struct words paths,
                        struct session *session) {
    struct input_settings input = settings->input;
    input.load.skip = view->shapes ? ~view->shapes : 0;
    input.load.any_format = view->own_problems;
    input.load.read_again = view->shapes & SHAPE_LOG;
    struct error *err = input_load(&input, paths, &session->bundle);
    if (!err && !view->own_problems)
        input_say_problems(&input, session->bundle);
    return err;
}

void view_close(struct session *session) {
    bundle_free(session->bundle);
    bundle_free(session->base);
    free(session->base_path);
}

/* Unless told, a view is cut short only for a person: a program that reads it would miss the rest. */
static size_t limit_of(const struct view *view, const struct view_settings *settings, bool for_person) {
    if (settings->limit.given)
        return settings->limit.value;
    return for_person && !settings->format ? view->limit : 0;
}

struct error *view_show(const struct view *view, const struct view_settings *settings, struct session *session,
                        const struct terminal *terminal) {
    AUTO(arena) arena = arena_new();
    size_t limit = limit_of(view, settings, terminal->width || (session->interactive && !settings->output));
    struct request request = {settings, session, {terminal, limit, settings->whole_names}, arena};
    if (view->show)
        return view->show(&request);
    AUTO(subject) subject = NULL;
    struct error *err = subject_prepare(settings, session, &subject);
    if (err)
        return err;
    subject_say_omissions(settings, session, subject);
    return view->show_subject(&request, subject);
}

static struct error *show_input(const struct call *call, struct words paths, const struct terminal *terminal,
                                bool among_others) {
    const struct view_settings *settings = call->settings;
    __attribute__((cleanup(view_close))) struct session session = {0};
    struct error *err = view_open(call->command->view, settings, paths, &session);
    if (err)
        return err;
    if (among_others && !settings->format)
        terminal_wrap(terminal, STYLE_CYAN, "==> %s <==", session.bundle->path);
    return view_show(call->command->view, settings, &session, terminal);
}

static bool shows_only_totals(const struct view *view, const struct view_settings *settings) {
    return view->by_totals && settings->granularity == BY_FUNCTION && !settings->base && !settings->diff_base &&
           !filter_is_set(&settings->filters);
}

int view_run(const struct call *call) {
    struct view_settings *settings = call->settings;
    settings->input.keep_final_names = call->command->view->comparable && settings->format;
    struct input_list inputs = {0};
    struct error *err = view_take_inputs(call, NULL, &inputs);
    if (err)
        return command_fail(err);
    settings->input.load.totals_do = shows_only_totals(call->command->view, settings);
    AUTO(output) output = output_new(settings->output);
    size_t failures = 0;
    vec_each(paths, &inputs) {
        err = show_input(call, *paths, output_terminal(output), inputs.count > 1);
        fflush(output_terminal(output)->out);
        failures += command_fail(err) != EXIT_TRIAGED;
    }
    if (failures < inputs.count && (err = output_finish(output)))
        return command_fail(err);
    return failures ? EXIT_UNUSABLE : EXIT_TRIAGED;
}
