#include "commands/rules/rules_command.h"

#include "base/text.h"
#include "commands/core/command_output.h"
#include "commands/core/rule_paths.h"
#include "commands/core/sandbox_setup.h"
#include "commands/rules/rules_subcommands.h"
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

static int rules_list(const struct rules_invocation *invocation) {
    rule_catalog_print_rules(invocation->book, invocation->terminal);
    return EXIT_TRIAGED;
}

static const struct rules_subcommand {
    const char *name;
    int (*run)(const struct rules_invocation *invocation);
    bool takes_rule_files;
} subcommands[] = {
    {"list", rules_list, true},
    {"check", rules_check, true},
    {"test", rules_test, true},
    {"explain", rules_explain, false},
};

static struct error *find_subcommand(struct string_list arguments, const struct rules_subcommand **found) {
    struct text_suggestion suggestion = {.typed = arguments.count ? arguments.items[0] : ""};
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        *found = &subcommands[i];
        if (strcmp(subcommands[i].name, suggestion.typed) == 0)
            return NULL;
        text_suggestion_consider(&suggestion, subcommands[i].name);
    }
    if (suggestion.best)
        return error_new("there is no `rules %s`; did you mean %s?", suggestion.typed, suggestion.best);
    return error_new("`rules` takes list, check, test or explain; see `cprof-triage rules --help`");
}

static bool runs_cases(const struct rules_subcommand *subcommand) {
    return subcommand->run == rules_test || subcommand->run == rules_check;
}

/* A test case may name a bundle anywhere, so all files stay readable when cases are run. */
static struct error *enter_sandbox(const struct rules_settings *settings, const struct rules_subcommand *subcommand,
                                   struct string_list arguments) {
    const char *other_paths[] = {settings->baseline, runs_cases(subcommand) ? "/" : NULL};
    struct sandbox_setup setup = {
        .settings = &settings->input, .inputs = arguments, .other_paths = {other_paths, COUNT_OF(other_paths)}};
    return sandbox_setup_enter(&setup);
}

static size_t max_rows(struct flag_count rows) {
    if (!rows.given)
        return DEFAULT_ROWS;
    return rows.value ? rows.value : SIZE_MAX;
}

static int run(const struct invocation *invocation) {
    struct rules_settings *settings = invocation->settings;
    const struct rules_subcommand *subcommand = NULL;
    struct error *err = find_subcommand(invocation->arguments, &subcommand);
    if (err)
        return command_fail(err);
    struct string_list arguments = {invocation->arguments.items + 1, invocation->arguments.count - 1};
    if (subcommand->takes_rule_files)
        for (size_t i = 0; i < arguments.count; i++)
            string_list_add(invocation->arena, &settings->rules, arguments.items[i]);
    /* Files that are checked or tested by name are loaded without the installed rules, so that the result is the same
     * on every machine. */
    struct string_list rules = settings->rules;
    if (rules.count == 0 || !runs_cases(subcommand))
        rules = rule_paths_list(invocation->arena, rules);

    AUTO(rulebook) book = NULL;
    AUTO(bundle) baseline = NULL;
    err = rulebook_load(rules.items, rules.count, &book);
    if (!err)
        err = enter_sandbox(settings, subcommand, arguments);
    if (!err)
        err = input_load_baseline(&settings->input, settings->baseline, &baseline);
    if (err)
        return command_fail(err);

    AUTO(command_output) output = command_output_new(NULL);
    int status = subcommand->run(&(struct rules_invocation){.arena = invocation->arena,
                                                            .book = book,
                                                            .arguments = arguments,
                                                            .input = &settings->input,
                                                            .max_rows = max_rows(settings->rows),
                                                            .terminal = command_output_terminal(output),
                                                            .baseline = baseline,
                                                            .is_command = invocation->is_command});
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
