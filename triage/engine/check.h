/* The `checks` and `follow_up` of rule files, compiled. rules/common.yaml describes their keys. */
#pragma once

#include "engine/rule.h"

/* Evidence that a topic needs, or else its faults could not have been seen. */
struct requirement {
    const struct expr *condition;
    const struct expr *reason; /* the template that says what is lacking */
};

/* A topic that a report calls fine or not checked. */
struct topic_check {
    const char *name;
    const char *covers;         /* the part of `healthy` that it can prove, such as "memory", or NULL */
    const struct expr *applies; /* or NULL */
    const struct rule **rules;  /* if there are any, one of them must be evaluated */
    size_t rule_count;
    bool needs_all_rules; /* every rule of the topic that applies must be evaluated too */
    struct requirement *requirements;
    size_t requirement_count;
    const struct yaml_node *kinds; /* the kinds and rule ids of findings that concern it, or NULL */
    const struct expr *step;       /* what would get it checked, or NULL */
    const struct expr *fine;       /* what to add where it is fine, or NULL */
};

/* A command that would collect the evidence that a target lacks. */
struct follow_up {
    const struct expr *when; /* or NULL */
    const struct expr **words;
    size_t word_count;
};

/* Each result is allocated in the scope's arena, and borrows `source`. A check refers to `rules` by their ids. */
struct error *check_compile(const struct expr_scope *scope, const struct rule *rules, size_t rule_count,
                            const struct yaml_node *source, struct topic_check *check) MUST_USE;
struct error *check_compile_follow_up(const struct expr_scope *scope, const struct yaml_node *source,
                                      struct follow_up *follow_up) MUST_USE;

/* Whether the rule names the check as its topic. */
bool check_is_topic_of(const struct topic_check *check, const struct rule *rule);

/* Whether the rule's findings keep the topic from being called fine. */
bool check_is_concerned_by(const struct topic_check *check, const struct rule *rule);
