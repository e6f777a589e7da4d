#include "engine/testing/expectations.h"

struct expectation_run {
    const struct diagnosis *diagnosis;
    expectation_failures *list;
};

static void add_failure(struct expectation_run *run, const struct rule *rule, struct error *err) {
    vec_push(run->list,
             (struct expectation_failure){arena_copy(run->diagnosis->arena, bytes_of(error_message(err))), rule});
    error_free(err);
}

/* The rule's next finding, from `finding` on. */
static const struct finding *finding_of(const struct rule *rule, const struct finding *finding) {
    while (finding && finding->rule != rule)
        finding = diagnosis_next(finding);
    return finding;
}

static const char *outcome_of(const struct diagnosis *diagnosis, const struct rule *rule) {
    if (finding_of(rule, diagnosis_first(diagnosis, rule)))
        return "fired";
    vec_each(skipped, &diagnosis->skipped)
        if (skipped->rule == rule)
            return "was skipped";
    return "stayed quiet";
}

static bool mentions(const struct finding *finding, const char *text) {
    if (strstr(finding->title, text) || strstr(finding->advice, text))
        return true;
    if (finding->rule->link && strstr(finding->rule->link, text))
        return true;
    for (size_t i = 0; i < finding->evidence_count; i++)
        if (strstr(finding->evidence[i].text, text))
            return true;
    return false;
}

static bool is_under(const struct finding *finding, const char *id) {
    for (const struct finding *cause = finding->cause; cause; cause = cause->cause)
        if (strcmp(cause->rule->id, id) == 0)
            return true;
    return false;
}

static struct error *compare_field(const struct finding *finding, const struct yaml_node *wanted, const char *key,
                                   const char *actual) {
    const struct yaml_node *node = yaml_get(wanted, key);
    if (!node || strcmp(node->text, actual) == 0)
        return NULL;
    return yaml_error(node, "the %s of %s is \"%s\", not \"%s\"", key, finding->rule->id, actual, node->text);
}

/* The first way in which a finding differs from what is wanted, or NULL. */
static struct error *difference(const struct diagnosis *diagnosis, const struct finding *finding,
                                const struct yaml_node *wanted) {
    const char *id = finding->rule->id;
    struct error *err = compare_field(finding, wanted, "culprit", finding->culprit);
    if (!err)
        err = compare_field(finding, wanted, "severity", rule_severity_name(finding->severity));
    if (err)
        return err;

    const struct yaml_node *says = yaml_get(wanted, "says");
    for (size_t i = 0; i < yaml_count(says); i++) {
        const struct yaml_node *phrase = yaml_item(says, i);
        if (!mentions(finding, phrase->text))
            return yaml_error(phrase, "%s does not say \"%s\"", id, phrase->text);
    }
    const struct yaml_node *is_first = yaml_get(wanted, "first");
    const struct finding *first = diagnosis_first(diagnosis, finding->rule);
    if (is_first && (finding == first) != (strcmp(is_first->text, "true") == 0))
        return yaml_error(is_first, "the first finding is from %s", first->rule->id);
    const struct yaml_node *under = yaml_get(wanted, "under");
    if (under && !is_under(finding, under->text))
        return yaml_error(under, "%s is not folded under %s", id, under->text);
    return NULL;
}

static struct error *validate_details(const struct rulebook *book, const struct yaml_node *wanted) {
    static const char *const keys[] = {"rule", "culprit", "severity", "says", "first", "under", NULL};
    const struct yaml_node *first = yaml_get(wanted, "first");
    const struct yaml_node *under = yaml_get(wanted, "under");
    const struct yaml_node *says = yaml_get(wanted, "says");
    bool is_first = false;
    const struct rule *cause = NULL;
    struct error *err = yaml_check_keys(wanted, keys);
    if (!err && first)
        err = yaml_boolean(first, &is_first);
    if (!err && under)
        err = rule_resolve(book->rules, book->rule_count, under, &cause);
    for (size_t i = 0; !err && i < yaml_count(says); i++)
        err = yaml_expect(yaml_item(says, i), YAML_SCALAR);
    if (!err && !yaml_get(wanted, "rule"))
        err = yaml_error(wanted, "this needs the key \"rule\"");
    return err;
}

/* At least one of the rule's findings must be as wanted. */
static void check_finding(struct expectation_run *run, const struct rule *rule, const struct yaml_node *wanted) {
    AUTO(error) first_difference = NULL;
    for (const struct finding *finding = finding_of(rule, diagnosis_first(run->diagnosis, rule)); finding;
         finding = finding_of(rule, diagnosis_next(finding))) {
        AUTO(error) difference_found = difference(run->diagnosis, finding, wanted);
        if (!difference_found)
            return;
        if (!first_difference)
            first_difference = TAKE(difference_found);
    }
    if (first_difference)
        add_failure(run, rule, TAKE(first_difference));
}

static struct error *check_outcomes(struct expectation_run *run, const struct yaml_node *list, const char *outcome,
                                    const char *verb) {
    const struct rulebook *book = run->diagnosis->book;
    for (size_t i = 0; i < yaml_count(list); i++) {
        const struct yaml_node *item = yaml_item(list, i);
        bool detailed = item->type == YAML_MAP && strcmp(outcome, "fired") == 0;
        const struct rule *rule = NULL;
        struct error *err = detailed ? validate_details(book, item) : yaml_expect(item, YAML_SCALAR);
        if (err)
            return err;
        const struct yaml_node *id = detailed ? yaml_get(item, "rule") : item;
        err = rule_resolve(book->rules, book->rule_count, id, &rule);
        if (err)
            return err;
        const char *actual = outcome_of(run->diagnosis, rule);
        if (strcmp(actual, outcome) != 0)
            add_failure(run, rule, yaml_error(item, "%s should %s, but %s", rule->id, verb, actual));
        else if (detailed)
            check_finding(run, rule, item);
    }
    return NULL;
}

static struct error *check_verdict(struct expectation_run *run, const struct yaml_node *expect) {
    const struct yaml_node *node = yaml_get(expect, "verdict");
    const char *verdict = diagnosis_verdict_name(run->diagnosis->verdict);
    if (node && strcmp(node->text, verdict) != 0)
        add_failure(run, NULL, yaml_error(node, "the verdict is %s, not %s", verdict, node->text));
    node = yaml_get(expect, "alarms");
    if (!node)
        return NULL;
    int64_t wanted = 0;
    if (!bytes_to_int(bytes_of(node->text), &wanted))
        return yaml_error(node, "expected a number");
    int alarms = 0;
    for (const struct finding *finding = run->diagnosis->findings; finding; finding = finding->next)
        if (finding->severity > SEVERITY_INFO)
            alarms++;
    if (alarms != wanted)
        add_failure(run, NULL, yaml_error(node, "the number of alarms is %d, not %s", alarms, node->text));
    return NULL;
}

struct error *expectations_check(const struct yaml_node *test, const struct diagnosis *diagnosis,
                                 expectation_failures *list) {
    const struct yaml_node *expect = yaml_get(test, "expect");
    size_t expectations = 0;
    for (size_t i = 0; expect && i < expect->count; i++)
        expectations += yaml_count(expect->items[i]);
    if (!yaml_text(test, "name") || expectations == 0)
        return yaml_error(test, "a case needs a \"name\", and under \"expect\" one of fires, quiet, skipped, "
                                "verdict and alarms");
    struct expectation_run run = {diagnosis, list};
    struct error *err =
        yaml_check_keys(expect, (const char *const[]){"fires", "quiet", "skipped", "verdict", "alarms", NULL});
    if (!err)
        err = check_outcomes(&run, yaml_get(expect, "fires"), "fired", "fire");
    if (!err)
        err = check_outcomes(&run, yaml_get(expect, "quiet"), "stayed quiet", "stay quiet");
    if (!err)
        err = check_outcomes(&run, yaml_get(expect, "skipped"), "was skipped", "be skipped");
    if (!err)
        err = check_verdict(&run, expect);
    return err;
}
