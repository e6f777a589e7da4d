#include "engine/coverage.h"

#include "engine/rule_eval.h"

enum check_state {
    CHECK_NOT_APPLICABLE,
    CHECK_DISABLED, /* the evidence is there, and a user has turned its rules off */
    CHECK_UNCHECKED,
    CHECK_CHECKED,
};

struct check_result {
    enum check_state state;
    const char *reason; /* for CHECK_UNCHECKED */
};

void coverage_init(struct coverage *coverage, struct arena *arena, const struct rulebook *book) {
    *coverage = (struct coverage){.topics = arena_array(arena, struct check_summary, book->check_count),
                                  .topic_count = book->check_count};
    for (size_t i = 0; i < book->check_count; i++)
        coverage->topics[i].check = &book->checks[i];
}

void coverage_free(struct coverage *coverage) {
    vec_free(&coverage->skipped_rules);
}

bool coverage_target_is_empty(const struct bundle_target *target) {
    const struct evidence *evidence = &target->evidence;
    return !evidence->profiles.count && !evidence->series.all.count && !log_line_count(&evidence->log);
}

static struct check_result result_of_rules(const struct topic_check *check, const struct rulebook *book,
                                           const struct rule_result *results) {
    if (check->rule_count == 0)
        return (struct check_result){CHECK_CHECKED, NULL};
    const char *reason = NULL;
    bool disabled = false;
    for (size_t i = 0; i < check->rule_count; i++) {
        const struct rule_result *result = &results[check->rules[i] - book->rules];
        if (result->applies && !result->skip_reason)
            return (struct check_result){CHECK_CHECKED, NULL};
        if (!reason)
            reason = result->skip_reason;
        if (!check->rules[i]->enabled)
            disabled = true;
    }
    if (reason)
        return (struct check_result){CHECK_UNCHECKED, reason};
    return (struct check_result){disabled ? CHECK_DISABLED : CHECK_NOT_APPLICABLE, NULL};
}

/* Why the first of the topic's rules that lacks evidence was skipped, or NULL. */
static const char *first_skip_reason(const struct topic_check *check, const struct rulebook *book,
                                     const struct rule_result *results) {
    for (size_t i = 0; i < book->rule_count; i++)
        if (results[i].skip_reason && check_is_topic_of(check, &book->rules[i]))
            return results[i].skip_reason;
    return NULL;
}

static struct check_result run_check(const struct topic_check *check, const struct rulebook *book,
                                     const struct rule_result *results, struct expr_env *env) {
    if (check->applies && !rule_eval_condition(check->applies, env))
        return (struct check_result){CHECK_NOT_APPLICABLE, NULL};
    struct check_result result = result_of_rules(check, book, results);
    if (result.state == CHECK_NOT_APPLICABLE)
        return result;
    if (result.state == CHECK_CHECKED && check->needs_all_rules) {
        const char *reason = first_skip_reason(check, book, results);
        if (reason)
            return (struct check_result){CHECK_UNCHECKED, reason};
    }
    for (size_t i = 0; i < check->requirement_count; i++) {
        struct value met = expr_evaluate(check->requirements[i].condition, env);
        if (!met.missing && met.number != 0)
            continue;
        /* If the evidence is missing altogether, prefer a skipped rule's reason, which has the collector's. */
        if (met.missing && result.reason)
            return result;
        const char *reason = rule_eval_text(check->requirements[i].reason, env);
        if (!reason)
            reason = met.missing ? met.missing : "too little evidence";
        return (struct check_result){CHECK_UNCHECKED, reason};
    }
    return result;
}

static bool covers_the_same(const struct topic_check *a, const struct topic_check *b) {
    return a->covers && b->covers && strcmp(a->covers, b->covers) == 0;
}

/* Whether the topic is the first that covers its part of `healthy`, and no topic of that part was checked. */
static bool is_first_of_uncovered_part(const struct coverage *coverage, const struct check_result *checks,
                                       size_t topic) {
    const struct topic_check *check = coverage->topics[topic].check;
    if (!check->covers)
        return false;
    for (size_t other = 0; other < coverage->topic_count; other++) {
        if (!covers_the_same(check, coverage->topics[other].check))
            continue;
        if (other < topic || checks[other].state == CHECK_CHECKED || checks[other].state == CHECK_DISABLED)
            return false;
    }
    return true;
}

/* Marks the parts of `healthy` that the target lacks, and returns whether there are any. */
static bool mark_uncovered(struct coverage *coverage, const struct check_result *checks) {
    bool any = false;
    for (size_t i = 0; i < coverage->topic_count; i++) {
        if (is_first_of_uncovered_part(coverage, checks, i)) {
            coverage->topics[i].uncovered = true;
            any = true;
        }
    }
    return any;
}

static struct texts choose_follow_up(const struct rulebook *book, struct expr_env *env) {
    for (size_t i = 0; i < book->follow_up_count; i++) {
        const struct follow_up *follow_up = &book->follow_ups[i];
        if (follow_up->when && !rule_eval_condition(follow_up->when, env))
            continue;
        struct texts words = rule_eval_words(follow_up->words, follow_up->word_count, env);
        if (words.count)
            return words;
    }
    return (struct texts){0};
}

static void count_result(struct check_summary *topic, struct check_result result, struct expr_env *env) {
    if (result.state == CHECK_CHECKED) {
        if (topic->checked == 0)
            topic->detail = rule_eval_text(topic->check->fine, env);
        topic->checked++;
    } else if (result.state == CHECK_UNCHECKED) {
        if (topic->unchecked == 0) {
            topic->reason = result.reason;
            topic->step = rule_eval_text(topic->check->step, env);
        }
        topic->unchecked++;
    }
}

static bool has_unchecked_topic(const struct rulebook *book, const struct check_result *checks,
                                const struct rule *rule) {
    for (size_t i = 0; i < book->check_count; i++)
        if (checks[i].state == CHECK_UNCHECKED && check_is_topic_of(&book->checks[i], rule))
            return true;
    return false;
}

void coverage_add_target(struct coverage *coverage, const struct rulebook *book, const struct bundle_target *target,
                         const struct rule_result *results, struct expr_env *env, bool is_one_of_many) {
    AUTO_FREE struct check_result *checks = xcalloc(book->check_count, sizeof *checks);
    for (size_t i = 0; i < book->check_count; i++)
        checks[i] = run_check(&book->checks[i], book, results, env);

    bool must_be_covered = !(is_one_of_many && target->is_attachment);
    if (must_be_covered) {
        bool is_uncovered = mark_uncovered(coverage, checks);
        if (is_uncovered && coverage->uncovered_targets == 0)
            coverage->follow_up = choose_follow_up(book, env);
        if (is_uncovered)
            coverage->uncovered_targets++;
    }

    /* A report lists an empty target once, and not under every topic. */
    if (is_one_of_many && coverage_target_is_empty(target))
        return;
    for (size_t i = 0; i < book->check_count; i++)
        count_result(&coverage->topics[i], checks[i], env);
    for (size_t i = 0; i < book->rule_count; i++)
        if (results[i].skip_reason && !has_unchecked_topic(book, checks, &book->rules[i]))
            vec_push(&coverage->skipped_rules, &book->rules[i]);
}

void coverage_add_finding(struct coverage *coverage, const struct rule *rule) {
    for (size_t i = 0; i < coverage->topic_count; i++)
        if (check_is_concerned_by(coverage->topics[i].check, rule))
            coverage->topics[i].has_finding = true;
}

bool coverage_is_fine(const struct check_summary *topic) {
    return topic->check->rule_count > 0 && topic->checked > 0 && !topic->has_finding;
}
