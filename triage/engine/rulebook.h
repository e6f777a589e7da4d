/* The built-in rule files and a user's own, merged and compiled. */
#pragma once

#include "base/vec.h"
#include "engine/cause_graph.h"
#include "engine/check.h"
#include "engine/rule.h"

struct rulebook {
    struct arena *arena;
    struct facts_config config;
    struct cause_graph causes;
    struct rule *rules; /* in the files' order */
    size_t rule_count;
    struct topic_check *checks;
    size_t check_count;
    struct follow_up *follow_ups; /* a later file's first */
    size_t follow_up_count;
    struct expr_scope scope;               /* what every rule can use */
    const struct yaml_node *let, *metrics; /* merged from all files; a metric has only its latest file's sources */
    VEC(const struct yaml_node *) user_files;
};

/* Loads the built-in rules, and then each of `paths`: a file, or a folder of .yaml, .yml and .json files. A later file
 * overrides the earlier ones. */
struct error *rulebook_load(const char *const *paths, size_t count, struct rulebook **book) MUST_USE;

/* Whether `path` is a folder with a rule file in it. */
bool rulebook_folder_has_rules(const char *path);

void rulebook_free(struct rulebook *book);
DEFINE_AUTO(rulebook, rulebook_free)

/* Whether a node is from one of the user's files. */
bool rulebook_is_user_node(const struct rulebook *book, const struct yaml_node *node);

/* Like rule_find, among the book's rules. */
const struct rule *rulebook_find(const struct rulebook *book, const char *id, struct text_suggestion *suggestion);
