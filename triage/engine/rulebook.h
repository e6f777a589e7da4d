/* The built-in rule files and a team's own, merged and compiled. */
#pragma once

#include "base/vec.h"
#include "engine/cause_graph.h"
#include "engine/check.h"
#include "engine/rule.h"
#include "facts/facts.h"
#include "facts/stacks/roles.h"
#include "facts/stacks/weights.h"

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
    struct expr_scope scope;               /* what every rule can name */
    const struct yaml_node *let, *metrics; /* as the files together give them; of a metric, the latest file's sources */
    VEC(const struct yaml_node *) user_files;
};

/* Each of `paths` is a file, or a folder of .yaml, .yml and .json files. A later one changes what came before. */
struct error *rulebook_load(const char *const *paths, size_t count, struct rulebook **book) MUST_USE;

/* Whether `path` is a folder with a rule file in it. */
bool rulebook_folder_has_rules(const char *path);

void rulebook_free(struct rulebook *book);
DEFINE_AUTO(rulebook, rulebook_free)

/* Whether a node was written in one of the team's files. */
bool rulebook_is_user_node(const struct rulebook *book, const struct yaml_node *node);

/* The rule that a node names, or an error that suggests one. */
struct error *rulebook_resolve(const struct rulebook *book, const struct yaml_node *id, const struct rule **rule)
    MUST_USE;

/* NULL if there is none; `guess`, which may be NULL, then has the nearest. */
const struct rule *rulebook_find(const struct rulebook *book, const char *id, struct text_suggestion *guess);
