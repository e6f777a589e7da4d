/* `rules check` and `rules test`. Both go through every case, and only the second minds how it turns out. */
#include "commands/rules/rules_command.h"
#include "engine/rule_lint.h"
#include "engine/testing/expectations.h"
#include "engine/testing/fixture.h"
#include "report/report.h"
#include "report/rules/rule_explain.h"

struct case_counts {
    size_t cases, failed, invalid;
};

static void print_failure(const struct rules_invocation *call, const struct yaml_node *test,
                          const struct diagnosis *diagnosis, const expectation_failures *list) {
    const struct rule_explain reasons = {diagnosis, call->terminal, call->max_rows, 4};
    struct terminal endless = *call->terminal;
    endless.width = 0;
    terminal_line(&endless, STYLE_RED, "FAIL  %s", yaml_text(test, "name"));
    vec_each(unmet, list) {
        terminal_line(&endless, STYLE_BOLD, "  %s", unmet->message);
        if (unmet->rule)
            rule_explain_print_rule(&reasons, unmet->rule);
    }
    rule_explain_print_findings(&(struct rule_explain){diagnosis, call->terminal, call->max_rows, 2});
    fputc('\n', endless.out);
}

static struct error *run_case(const struct rules_invocation *call, const struct yaml_node *test, bool judged,
                              struct case_counts *tally) {
    AUTO(bundle) bundle = NULL;
    AUTO(bundle) baseline = NULL;
    const struct yaml_node *earlier = yaml_get(test, "baseline");
    struct error *err = fixture_build_bundle(test, &bundle);
    if (err || (earlier && (err = fixture_build_bundle(earlier, &baseline))))
        return err;
    AUTO(diagnosis) diagnosis = diagnosis_compare(call->book, bundle, baseline, report_add_short_name);
    AUTO_FREE expectation_failures list = {0};
    if (!(err = expectations_check(test, diagnosis, &list)) && judged && list.count) {
        print_failure(call, test, diagnosis, &list);
        tally->failed++;
    }
    return err;
}

static struct case_counts run_cases(const struct rules_invocation *call, bool judged) {
    struct case_counts tally = {0};
    vec_each(root, &call->book->user_files) {
        const struct yaml_node *tests = yaml_get(*root, "tests");
        for (size_t i = 0; i < yaml_count(tests); i++, tally.cases++) {
            struct error *err = run_case(call, yaml_item(tests, i), judged, &tally);
            fflush(call->terminal->out);
            tally.invalid += command_fail(err) != EXIT_TRIAGED;
        }
    }
    return tally;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

int rules_test(const struct rules_invocation *call) {
    struct case_counts tally = run_cases(call, true);
    if (tally.cases == 0)
        return command_fail(error_new("there is nothing to test; name a rule file that has cases under \"tests\""));
    size_t passed = tally.cases - tally.failed - tally.invalid;
    terminal_line(call->terminal, passed == tally.cases ? STYLE_GREEN : STYLE_RED, "%zu of %zu case%s passed", passed,
                  tally.cases, plural(tally.cases));
    return tally.invalid ? EXIT_UNUSABLE : tally.failed ? EXIT_FINDING : EXIT_TRIAGED;
}

static bool is_command(const char *name) {
    return *name && command_find(bytes_of(name));
}

int rules_check(const struct rules_invocation *call) {
    struct texts warnings = rule_lint(call->arena, call->book, is_command);
    for (size_t i = 0; i < warnings.count; i++)
        command_warn("%s", warnings.items[i]);
    struct case_counts tally = run_cases(call, false);
    if (tally.invalid || warnings.count)
        return tally.invalid ? EXIT_UNUSABLE : EXIT_FINDING;
    size_t own = 0;
    for (size_t i = 0; i < call->book->rule_count; i++)
        own += rulebook_is_user_node(call->book, call->book->rules[i].source);
    terminal_line(call->terminal, STYLE_GREEN, "No mistakes: %zu rules, %zu of them new or changed; %zu case%s",
                  call->book->rule_count, own, tally.cases, plural(tally.cases));
    return EXIT_TRIAGED;
}
