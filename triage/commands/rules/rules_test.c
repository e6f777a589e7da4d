/* `rules check` and `rules test`. Both build and diagnose every test case. Only `test` fails on a wrong result. */
#include "commands/rules/rules_subcommands.h"
#include "engine/rule_lint.h"
#include "engine/testing/expectations.h"
#include "engine/testing/fixture.h"
#include "report/report.h"
#include "report/rules/rule_explain.h"

struct case_counts {
    size_t cases, failed, invalid;
};

static void print_failure(const struct rules_invocation *invocation, const struct yaml_node *test,
                          const struct diagnosis *diagnosis, const expectation_failures *failures) {
    const struct rule_explain explain = {diagnosis, invocation->terminal, invocation->max_rows, 4};
    struct terminal unwrapped = *invocation->terminal;
    unwrapped.width = 0;
    terminal_line(&unwrapped, STYLE_RED, "FAIL  %s", yaml_text(test, "name"));
    vec_each(failure, failures) {
        terminal_line(&unwrapped, STYLE_BOLD, "  %s", failure->message);
        if (failure->rule)
            rule_explain_print_rule(&explain, failure->rule);
    }
    rule_explain_print_findings(&(struct rule_explain){diagnosis, invocation->terminal, invocation->max_rows, 2});
    fputc('\n', unwrapped.out);
}

static struct error *run_case(const struct rules_invocation *invocation, const struct yaml_node *test,
                              bool check_results, struct case_counts *counts) {
    AUTO(bundle) bundle = NULL;
    AUTO(bundle) baseline = NULL;
    const struct yaml_node *baseline_node = yaml_get(test, "baseline");
    struct error *err = fixture_build_bundle(test, &bundle);
    if (!err && baseline_node)
        err = fixture_build_bundle(baseline_node, &baseline);
    if (err)
        return err;
    AUTO(diagnosis) diagnosis = diagnosis_compare(invocation->book, bundle, baseline, report_add_short_name);
    AUTO_FREE expectation_failures failures = {0};
    err = expectations_check(test, diagnosis, &failures);
    if (!err && check_results && failures.count) {
        print_failure(invocation, test, diagnosis, &failures);
        counts->failed++;
    }
    return err;
}

static struct case_counts run_cases(const struct rules_invocation *invocation, bool check_results) {
    struct case_counts counts = {0};
    vec_each(root, &invocation->book->user_files) {
        const struct yaml_node *tests = yaml_get(*root, "tests");
        for (size_t i = 0; i < yaml_count(tests); i++) {
            counts.cases++;
            struct error *err = run_case(invocation, yaml_item(tests, i), check_results, &counts);
            fflush(invocation->terminal->out);
            if (err) {
                command_fail(err);
                counts.invalid++;
            }
        }
    }
    return counts;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

int rules_test(const struct rules_invocation *invocation) {
    struct case_counts counts = run_cases(invocation, true);
    if (counts.cases == 0)
        return command_fail(error_new("there is nothing to test; name a rule file that has cases under \"tests\""));
    size_t passed = counts.cases - counts.failed - counts.invalid;
    terminal_line(invocation->terminal, passed == counts.cases ? STYLE_GREEN : STYLE_RED, "%zu of %zu case%s passed",
                  passed, counts.cases, plural(counts.cases));
    if (counts.invalid)
        return EXIT_UNUSABLE;
    return counts.failed ? EXIT_FINDING : EXIT_TRIAGED;
}

int rules_check(const struct rules_invocation *invocation) {
    struct texts warnings = rule_lint(invocation->arena, invocation->book, invocation->is_command);
    for (size_t i = 0; i < warnings.count; i++)
        command_warn("%s", warnings.items[i]);
    struct case_counts counts = run_cases(invocation, false);
    if (counts.invalid)
        return EXIT_UNUSABLE;
    if (warnings.count)
        return EXIT_FINDING;
    size_t user_rules = 0;
    for (size_t i = 0; i < invocation->book->rule_count; i++)
        if (rulebook_is_user_node(invocation->book, invocation->book->rules[i].source))
            user_rules++;
    terminal_line(invocation->terminal, STYLE_GREEN, "No mistakes: %zu rules, %zu of them new or changed; %zu case%s",
                  invocation->book->rule_count, user_rules, counts.cases, plural(counts.cases));
    return EXIT_TRIAGED;
}
