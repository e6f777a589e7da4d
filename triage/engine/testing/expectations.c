#include "engine/testing/expectations.h"

struct expectation_run {
    const struct diagnosis *diagnosis;
    expectation_failures *list;
};

static void add_failure(struct expectation_run *trial, const struct rule *rule, struct error *why) {
    vec_push(trial->list,
             (struct expectation_failure){arena_copy(trial->diagnosis->arena, bytes_of(error_message(why))), rule});
    error_free(why);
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

static bool mentions(const struct finding *finding, const char *words) {
    bool found = strstr(finding->title, words) || strstr(finding->advice, words) ||
                 (finding->rule->link && strstr(finding->rule->link, words));
    for (size_t i = 0; i < finding->evidence_count; i++)
        found = found || strstr(finding->evidence[i].text, words);
    return found;
}

static bool is_under(const struct finding *finding, const char *id) {
    while ((finding = finding->cause))
        if (strcmp(finding->rule->id, id) == 0)
            return true;
    return false;
}

/* The first way in which a finding is not as wanted; or NULL. */
static struct error *difference(const struct diagnosis *diagnosis, const struct finding *finding,
                                const struct yaml_node *wanted) {
    const char *id = finding->rule->id;
    const struct finding *first = diagnosis_first(diagnosis, finding->rule);
    const char *const exact[][2] = {{"culprit", finding->culprit}, {"severity", rule_severity_name(finding->severity)}};
    const struct yaml_node *node = NULL;
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        if ((node = yaml_get(wanted, exact[i][0])) && strcmp(node->text, exact[i][1]) != 0)
            return yaml_error(node, "the %s of %s is \"%s\", not \"%s\"", exact[i][0], id, exact[i][1], node->text);
    node = yaml_get(wanted, "says");
    for (size_t i = 0; i < yaml_count(node); i++)
        if (!mentions(finding, yaml_item(node, i)->text))
            return yaml_error(yaml_item(node, i), "%s does not say \"%s\"", id, yaml_item(node, i)->text);
    if ((node = yaml_get(wanted, "first")) && (finding == first) != (node->text[0] == 't'))
        return yaml_error(node, "the first finding is from %s", first->rule->id);
    if ((node = yaml_get(wanted, "under")) && !is_under(finding, node->text))
        return yaml_error(node, "%s is not folded under %s", id, node->text);
    return NULL;
}

static struct error *validate_details(const struct rulebook *book, const struct yaml_node *wanted) {
    static const char *const keys[] = {"rule", "culprit", "severity", "says", "first", "under", NULL};
    const struct yaml_node *node = NULL;
    const struct rule *cause = NULL;
    bool first = false;
    struct error *err = yaml_check_keys(wanted, keys);
    if (err || ((node = yaml_get(wanted, "first")) && (err = yaml_boolean(node, &first))) ||
        ((node = yaml_get(wanted, "under")) && (err = rulebook_resolve(book, node, &cause))))
        return err;
    node = yaml_get(wanted, "says");
    for (size_t i = 0; !err && i < yaml_count(node); i++)
        err = yaml_expect(yaml_item(node, i), YAML_SCALAR);
    return err || yaml_get(wanted, "rule") ? err : yaml_error(wanted, "this needs the key \"rule\"");
}

/* One of the rule's findings has to be as wanted. */
static void check_finding(struct expectation_run *trial, const struct rule *rule, const struct yaml_node *wanted) {
    AUTO(error) nearest = NULL;
    for (const struct finding *finding = finding_of(rule, diagnosis_first(trial->diagnosis, rule)); finding;
         finding = finding_of(rule, diagnosis_next(finding))) {
        AUTO(error) differs = difference(trial->diagnosis, finding, wanted);
        if (!differs)
            return;
        nearest = nearest ? nearest : TAKE(differs);
    }
    if (nearest)
        add_failure(trial, rule, TAKE(nearest));
}

static struct error *check_outcomes(struct expectation_run *trial, const struct yaml_node *list, const char *outcome,
                                    const char *verb) {
    const struct rulebook *book = trial->diagnosis->book;
    for (size_t i = 0; i < yaml_count(list); i++) {
        const struct yaml_node *item = yaml_item(list, i);
        bool detailed = item->type == YAML_MAP && strcmp(outcome, "fired") == 0;
        const struct rule *rule = NULL;
        struct error *err = detailed ? validate_details(book, item) : yaml_expect(item, YAML_SCALAR);
        if (err || (err = rulebook_resolve(book, detailed ? yaml_get(item, "rule") : item, &rule)))
            return err;
        const char *actual = outcome_of(trial->diagnosis, rule);
        if (strcmp(actual, outcome) != 0)
            add_failure(trial, rule, yaml_error(item, "%s should %s, but %s", rule->id, verb, actual));
        else if (detailed)
            check_finding(trial, rule, item);
    }
    return NULL;
}

static struct error *check_verdict(struct expectation_run *trial, const struct yaml_node *expect) {
    const struct yaml_node *node = yaml_get(expect, "verdict");
    const char *verdict = diagnosis_verdict_name(trial->diagnosis->verdict);
    if (node && strcmp(node->text, verdict) != 0)
        add_failure(trial, NULL, yaml_error(node, "the verdict is %s, not %s", verdict, node->text));
    int64_t wanted = 0;
    int alarms = 0;
    for (const struct finding *finding = trial->diagnosis->findings; finding; finding = finding->next)
        alarms += finding->severity > SEVERITY_INFO;
    if ((node = yaml_get(expect, "alarms")) && !bytes_to_int(bytes_of(node->text), &wanted))
        return yaml_error(node, "expected a number");
    if (node && alarms != wanted)
        add_failure(trial, NULL, yaml_error(node, "the number of alarms is %d, not %s", alarms, node->text));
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
    struct expectation_run trial = {diagnosis, list};
    struct error *err =
        yaml_check_keys(expect, (const char *const[]){"fires", "quiet", "skipped", "verdict", "alarms", NULL});
    if (err || (err = check_outcomes(&trial, yaml_get(expect, "fires"), "fired", "fire")) ||
        (err = check_outcomes(&trial, yaml_get(expect, "quiet"), "stayed quiet", "stay quiet")) ||
        (err = check_outcomes(&trial, yaml_get(expect, "skipped"), "was skipped", "be skipped")))
        return err;
    return check_verdict(&trial, expect);
}
