#include "commands/rules/rules_command.h"

#include "base/text.h"
#include "commands/core/command_output.h"
#include "commands/core/rule_paths.h"
#include "commands/core/sandbox_setup.h"
#include "commands/diagnose/diagnose_command.h"
#include "report/rules/rule_catalog.h"

enum { DEFAULT_ROWS = 3 };

struct rules_settings {
    struct string_list rules;
    struct flag_count rows;
    struct input_settings input;
    const char *baseline;
};

#define AT(field) offsetof(struct rules_settings, field)

static const struct flag flags[] = {
    FLAG_LIST("rules", AT(rules), "PATH", "a rule file or folder, on top of the built-in rules"),
    FLAG_COUNT("n,rows", AT(rows), "N", "how many of a table's rows to explain (3); 0 for all"),
    FLAG_TEXT("baseline", AT(baseline), "INPUT", "explain with that run to compare with"),
    FLAGS_INCLUDE(input_flags, AT(input)),
    {0},
};

static int rules_list(const struct rules_invocation *call) {
    rule_catalog_print_rules(call->book, call->terminal);
    return EXIT_TRIAGED;
}

static const struct rules_subcommand {
    const char *name;
    int (*run)(const struct rules_invocation *call);
    bool takes_rule_files;
} verbs[] = {
    {"list", rules_list, true},
    {"check", rules_check, true},
    {"test", rules_test, true},
    {"explain", rules_explain, false},
};

static struct error *find_verb(struct string_list arguments, const struct rules_subcommand **verb) {
    struct text_suggestion guess = {.typed = arguments.count ? arguments.items[0] : ""};
    for (*verb = verbs; *verb < verbs + COUNT_OF(verbs); ++*verb) {
        if (strcmp((*verb)->name, guess.typed) == 0)
            return NULL;
        text_suggestion_consider(&guess, (*verb)->name);
    }
    if (guess.best)
        return error_new("there is no `rules %s`; did you mean %s?", guess.typed, guess.best);
    return error_new("`rules` takes list, check, test or explain; see `cprof-triage rules --help`");
}

static bool runs_cases(const struct rules_subcommand *verb) {
    return verb->run == rules_test || verb->run == rules_check;
}

/* A test case may name a bundle anywhere. */
static struct error *confine(const struct rules_settings *settings, const struct rules_subcommand *verb,
                             struct string_list arguments) {
    const char *others[] = {settings->baseline, runs_cases(verb) ? "/" : NULL};
    return sandbox_setup_enter(&(struct sandbox_setup){
        .settings = &settings->input, .inputs = arguments, .other_paths = {others, COUNT_OF(others)}});
}

static int run(const struct invocation *call) {
    struct rules_settings *settings = call->settings;
    const struct rules_subcommand *verb = NULL;
    struct error *err = find_verb(call->arguments, &verb);
    if (err)
        return command_fail(err);
    struct string_list arguments = {call->arguments.items + 1, call->arguments.count - 1};
    for (size_t i = 0; verb->takes_rule_files && i < arguments.count; i++)
        string_list_add(call->arena, &settings->rules, arguments.items[i]);
    /* Files that are named to be checked or tested are judged alone, the same on every machine. */
    struct string_list rules = settings->rules;
    if (rules.count == 0 || !runs_cases(verb))
        rules = rule_paths_list(call->arena, rules);
    AUTO(rulebook) book = NULL;
    AUTO(bundle) baseline = NULL;
    if ((err = rulebook_load(rules.items, rules.count, &book)) || (err = confine(settings, verb, arguments)) ||
        (err = input_load_baseline(&settings->input, settings->baseline, &baseline)))
        return command_fail(err);

    AUTO(command_output) output = command_output_new(NULL);
    size_t rows = !settings->rows.given ? DEFAULT_ROWS : settings->rows.value ? settings->rows.value : SIZE_MAX;
    int status = verb->run(&(struct rules_invocation){call->arena, book, arguments, &settings->input, rows,
                                                      command_output_terminal(output), baseline});
    err = command_output_finish(output);
    return err ? command_fail(err) : status;
}

const struct command rules_command = {
    .name = "rules",
    .usage = "list|check|test|explain [ARGUMENT…]",
    .summary = "Lists, checks, tests and explains the rules, built in or a team's own.",
    .examples = "  cprof-triage rules list\n"
                "  cprof-triage rules explain                  the tables, metrics and functions\n"
                "  cprof-triage rules explain cpu.operations   a table's columns and units\n"
                "  cprof-triage rules explain RULE BUNDLE      why it did or didn't fire\n"
                "  cprof-triage rules explain EXPR BUNDLE      an expression's value\n"
                "  cprof-triage rules check team/              mistakes, with line and column\n"
                "  cprof-triage rules test team/               the cases under `tests:`\n",
    .flags = flags,
    .settings_size = sizeof(struct rules_settings),
    .run = run,
};
