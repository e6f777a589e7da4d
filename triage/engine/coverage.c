#include "engine/coverage.h"

#include "engine/rule_eval.h"

enum check_state {
    CHECK_NOT_APPLICABLE,
    CHECK_DISABLED, /* the evidence is there, and a team has turned its rules off */
    CHECK_UNCHECKED,
    CHECK_CHECKED,
};

struct check_result {
    enum check_state state;
    const char *reason; /* where it is unchecked */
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

/* NULL if the template or one of its values is missing. */
static const char *evaluate_text(const struct expr *template, struct expr_env *world) {
    if (!template)
        return NULL;
    struct value value = expr_evaluate(template, world);
    return value.missing ? NULL : value.text;
}

static struct check_result result_of_rules(const struct topic_check *check, const struct rulebook *book,
                                           const struct rule_result *judgements) {
    if (check->rule_count == 0)
        return (struct check_result){CHECK_CHECKED, NULL};
    const char *reason = NULL;
    bool disabled = false;
    for (size_t i = 0; i < check->rule_count; i++) {
        const struct rule_result *judgement = &judgements[check->rules[i] - book->rules];
        if (judgement->applies && !judgement->skip_reason)
            return (struct check_result){CHECK_CHECKED, NULL};
        if (!reason)
            reason = judgement->skip_reason;
        disabled |= !check->rules[i]->enabled;
    }
    if (reason)
        return (struct check_result){CHECK_UNCHECKED, reason};
    return (struct check_result){disabled ? CHECK_DISABLED : CHECK_NOT_APPLICABLE, NULL};
}

/* Why the first of the topic's rules that lacks evidence was skipped; or NULL. */
static const char *first_skip_reason(const struct topic_check *check, const struct rulebook *book,
                                     const struct rule_result *judgements) {
    for (size_t i = 0; i < book->rule_count; i++)
        if (judgements[i].skip_reason && check_is_topic_of(check, &book->rules[i]))
            return judgements[i].skip_reason;
    return NULL;
}

static struct check_result run_check(const struct topic_check *check, const struct rulebook *book,
                                     const struct rule_result *judgements, struct expr_env *world) {
    if (check->applies && !rule_eval_condition(check->applies, world))
        return (struct check_result){CHECK_NOT_APPLICABLE, NULL};
    struct check_result result = result_of_rules(check, book, judgements);
    if (result.state == CHECK_NOT_APPLICABLE)
        return result;
    if (result.state == CHECK_CHECKED && check->needs_all_rules) {
        const char *reason = first_skip_reason(check, book, judgements);
        if (reason)
            return (struct check_result){CHECK_UNCHECKED, reason};
    }
    for (size_t i = 0; i < check->requirement_count; i++) {
        struct value met = expr_evaluate(check->requirements[i].condition, world);
        if (!met.missing && met.number != 0)
            continue;
        /* Where the evidence is missing altogether, a skipped rule has the collector's reason for that. */
        if (met.missing && result.reason)
            return result;
        const char *reason = evaluate_text(check->requirements[i].reason, world);
        if (!reason)
            reason = met.missing ? met.missing : "too little evidence";
        return (struct check_result){CHECK_UNCHECKED, reason};
    }
    return result;
}

static bool covers_the_same(const struct topic_check *a, const struct topic_check *b) {
    return a->covers && b->covers && strcmp(a->covers, b->covers) == 0;
}

/* Marks the parts of `healthy` that the target lacks, and returns whether there are any. */
static bool mark_uncovered(struct coverage *coverage, const struct check_result *results) {
    bool any = false;
    for (size_t i = 0; i < coverage->topic_count; i++) {
        const struct topic_check *check = coverage->topics[i].check;
        bool uncovered = check->covers != NULL;
        for (size_t other = 0; uncovered && other < coverage->topic_count; other++) {
            bool proves = results[other].state == CHECK_CHECKED || results[other].state == CHECK_DISABLED;
            if (covers_the_same(check, coverage->topics[other].check) && (proves || other < i))
                uncovered = false;
        }
        coverage->topics[i].uncovered |= uncovered;
        any |= uncovered;
    }
    return any;
}

static struct texts choose_follow_up(const struct rulebook *book, struct expr_env *world) {
    for (size_t i = 0; i < book->follow_up_count; i++) {
        const struct follow_up *follow_up = &book->follow_ups[i];
        if (follow_up->when && !rule_eval_condition(follow_up->when, world))
            continue;
        struct texts words = rule_eval_words(follow_up->words, follow_up->word_count, world);
        if (words.count)
            return words;
    }
    return (struct texts){0};
}

static void count_result(struct check_summary *topic, struct check_result result, struct expr_env *world) {
    if (result.state == CHECK_CHECKED && topic->checked++ == 0)
        topic->detail = evaluate_text(topic->check->fine, world);
    if (result.state == CHECK_UNCHECKED && topic->unchecked++ == 0) {
        topic->reason = result.reason;
        topic->step = evaluate_text(topic->check->step, world);
    }
}

static void add_skipped_rules(struct coverage *coverage, const struct rulebook *book,
                              const struct rule_result *judgements, const struct check_result *results) {
    for (size_t i = 0; i < book->rule_count; i++) {
        bool unaccounted = judgements[i].skip_reason != NULL;
        for (size_t check = 0; unaccounted && check < book->check_count; check++)
            if (results[check].state == CHECK_UNCHECKED && check_is_topic_of(&book->checks[check], &book->rules[i]))
                unaccounted = false;
        if (unaccounted)
            vec_push(&coverage->skipped_rules, &book->rules[i]);
    }
}

void coverage_add_target(struct coverage *coverage, const struct rulebook *book, const struct bundle_target *target,
                         const struct rule_result *judgements, struct expr_env *world, bool is_one_of_many) {
    AUTO_FREE struct check_result *results = xcalloc(book->check_count, sizeof *results);
    for (size_t i = 0; i < book->check_count; i++)
        results[i] = run_check(&book->checks[i], book, judgements, world);

    bool must_be_covered = !(is_one_of_many && target->is_attachment);
    if (must_be_covered && mark_uncovered(coverage, results) && coverage->uncovered_targets++ == 0)
        coverage->follow_up = choose_follow_up(book, world);

    /* A report names a blank target once, and not under every topic. */
    if (is_one_of_many && coverage_target_is_empty(target))
        return;
    for (size_t i = 0; i < book->check_count; i++)
        count_result(&coverage->topics[i], results[i], world);
    add_skipped_rules(coverage, book, judgements, results);
}

void coverage_add_finding(struct coverage *coverage, const struct rule *rule) {
    for (size_t i = 0; i < coverage->topic_count; i++)
        coverage->topics[i].has_finding |= check_is_concerned_by(coverage->topics[i].check, rule);
}

bool coverage_is_fine(const struct check_summary *topic) {
    return topic->check->rule_count > 0 && topic->checked > 0 && !topic->has_finding;
}
