#include "commands/rules.h"

#include "base/text.h"
#include "commands/confine.h"
#include "commands/diagnose.h"
#include "commands/output.h"
#include "commands/rule_paths.h"
#include "report/catalog.h"

enum { USUAL_ROWS = 3 };

struct rules_settings {
    struct words rules;
    struct flag_count rows;
    struct input_settings input;
    const char *baseline;
};

#define AT(field) offsetof(struct rules_settings, field)

static const struct flag flags[] = {
    {"rules", FLAG_LIST, AT(rules), "PATH", "a rule file or folder, on top of the built-in rules"},
    {"n,rows", FLAG_COUNT, AT(rows), "N", "how many of a table's rows to explain (3); 0 for all"},
    {"baseline", FLAG_TEXT, AT(baseline), "INPUT", "explain with that run to compare with"},
    FLAGS_OF(input_flags, AT(input)),
    {0},
};

static int rules_list(const struct rules_call *call) {
    catalog_print_rules(call->book, call->terminal);
    return EXIT_TRIAGED;
}

static const struct verb {
    const char *name;
    int (*run)(const struct rules_call *call);
    bool takes_rule_files;
} verbs[] = {
    {"list", rules_list, true},
    {"check", rules_check, true},
    {"test", rules_test, true},
    {"explain", rules_explain, false},
};

static struct error *find_verb(struct words arguments, const struct verb **verb) {
    struct text_guess guess = {.typed = arguments.count ? arguments.items[0] : ""};
    for (*verb = verbs; *verb < verbs + COUNT_OF(verbs); ++*verb) {
        if (strcmp((*verb)->name, guess.typed) == 0)
            return NULL;
        text_guess_offer(&guess, (*verb)->name);
    }
    if (guess.best)
        return error_new("there is no `rules %s`; did you mean %s?", guess.typed, guess.best);
    return error_new("`rules` takes list, check, test or explain; see `cprof-triage rules --help`");
}

static bool runs_cases(const struct verb *verb) {
    return verb->run == rules_test || verb->run == rules_check;
}

/* A test case may name a bundle anywhere. */
static struct error *confine(const struct rules_settings *settings, const struct verb *verb, struct words arguments) {
    const char *others[] = {settings->baseline, runs_cases(verb) ? "/" : NULL};
    return confine_command(
        &(struct confinement){.settings = &settings->input, .inputs = arguments, .others = {others, COUNT_OF(others)}});
}

static int run(const struct call *call) {
    struct rules_settings *settings = call->settings;
    const struct verb *verb = NULL;
    struct error *err = find_verb(call->arguments, &verb);
    if (err)
        return command_fail(err);
    struct words arguments = {call->arguments.items + 1, call->arguments.count - 1};
    for (size_t i = 0; verb->takes_rule_files && i < arguments.count; i++)
        words_add(call->arena, &settings->rules, arguments.items[i]);
    /* Files that are named to be checked or tested are judged alone, the same on every machine. */
    struct words rules = settings->rules;
    if (rules.count == 0 || !runs_cases(verb))
        rules = rule_paths_list(call->arena, rules);
    AUTO(rulebook) book = NULL;
    AUTO(bundle) baseline = NULL;
    if ((err = rulebook_load(rules.items, rules.count, &book)) || (err = confine(settings, verb, arguments)) ||
        (err = input_load_baseline(&settings->input, settings->baseline, &baseline)))
        return command_fail(err);

    AUTO(output) output = output_new(NULL);
    size_t rows = !settings->rows.given ? USUAL_ROWS : settings->rows.value ? settings->rows.value : SIZE_MAX;
    int status = verb->run(
        &(struct rules_call){call->arena, book, arguments, &settings->input, rows, output_terminal(output), baseline});
    err = output_finish(output);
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
