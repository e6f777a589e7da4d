#include "engine/root_cause.h"

#include "engine/finding_relation.h"
#include "engine/rule_eval.h"
#include "facts/tables/tables.h"

/* A candidate cause and effect. Their relation is costly, so it is computed on first use. */
struct finding_pair {
    const struct finding *cause, *effect;
    struct expr_env *env;
    const struct weights *weights;
    struct relation relation;
    bool has_relation;
};

/* Whether two findings report the same thing. Two sites with one culprit do. Two crashes in one function don't. */
static bool is_duplicate(const struct finding *a, const struct finding *b) {
    if (!*a->culprit || strcmp(a->culprit, b->culprit) != 0)
        return false;
    if (a->row == b->row && a->rule->table != &target_table.schema)
        return true;
    if (a->rule->table == b->rule->table && !schema_find_column(a->rule->table, bytes_of("site")))
        return false;
    return strcmp(a->rule->kind, b->rule->kind) == 0;
}

/* For rules with `symptom`. A fault in the program's code can show anywhere, and any fault can show in the log. */
static bool is_symptom_of(const struct finding *effect, const struct finding *cause) {
    if (!effect->rule->symptom || effect->severity == SEVERITY_INFO || cause->rule->symptom)
        return false;
    return facts_table(cause->rule->table)->from_profiles || effect->rule->table == &logs_templates_table.schema;
}

/* Evaluates `when`, which may be NULL, with the given rows as the cause and the effect. */
static bool holds_for(struct finding_pair *pair, const struct expr *when, const void *cause_row,
                      const void *effect_row) {
    if (!when)
        return true;
    if (!pair->has_relation) {
        pair->relation = finding_relation_between(pair->cause, pair->effect, pair->weights);
        pair->has_relation = true;
    }
    const void **rows = &pair->env->rows[SUMMARY_TABLE_COUNT];
    rows[ROW_SELF] = cause_row;
    rows[ROW_RELATION] = &pair->relation;
    rows[ROW_EFFECT] = effect_row;
    bool holds = rule_eval_condition(when, pair->env);
    rows[ROW_SELF] = NULL;
    rows[ROW_RELATION] = NULL;
    rows[ROW_EFFECT] = NULL;
    return holds;
}

static bool rule_explains(struct finding_pair *pair) {
    const struct rule *rule = pair->cause->rule;
    for (size_t i = 0; i < rule->explains_count; i++) {
        const struct explanation *explanation = &rule->explains[i];
        if (rule_is_selected_by(pair->effect->rule, explanation) &&
            holds_for(pair, explanation->when, pair->cause->row, pair->effect->row))
            return true;
    }
    return false;
}

static bool graph_explains(struct finding_pair *pair) {
    const struct resource *resource = pair->cause->rule->resource;
    if (!resource)
        return false;
    struct finding_facts cause = finding_relation_facts(pair->cause);
    struct finding_facts effect = finding_relation_facts(pair->effect);
    for (size_t i = 0; i < resource->edge_count; i++) {
        const struct cause_edge *edge = &resource->edges[i];
        if (edge->effect == pair->effect->rule->resource && holds_for(pair, edge->when, &cause, &effect))
            return true;
    }
    return false;
}

static bool explains(struct finding_pair *pair) {
    if (pair->cause->severity == SEVERITY_INFO && pair->effect->severity > SEVERITY_INFO)
        return false;
    if (is_symptom_of(pair->effect, pair->cause))
        return true;
    if (yaml_get(pair->cause->rule->source, "explains"))
        return rule_explains(pair);
    return graph_explains(pair);
}

static bool descends_from(const struct finding *finding, const struct finding *ancestor) {
    while (finding != ancestor && finding->cause)
        finding = finding->cause;
    return finding == ancestor;
}

/* The cause of the finding at `index`, or NULL. A more important duplicate counts as its cause. */
static struct finding *find_cause(const finding_list *findings, size_t index, struct expr_env *env,
                                  const struct weights *weights) {
    const struct finding *effect = findings->items[index];
    for (size_t i = 0; i < index; i++)
        if (is_duplicate(findings->items[i], effect) && !descends_from(findings->items[i], effect))
            return findings->items[i];
    vec_each(cause, findings) {
        struct finding_pair pair = {.cause = *cause, .effect = effect, .env = env, .weights = weights};
        if (!descends_from(*cause, effect) && explains(&pair))
            return *cause;
    }
    return NULL;
}

/* Adds the finding to its cause's effects. A duplicate is not shown, and its effects go to the finding it repeats. */
static void link_to_cause(struct finding *effect) {
    for (struct finding *ancestor = effect->cause; ancestor; ancestor = ancestor->cause)
        ancestor->severity = MAX(ancestor->severity, effect->severity);
    struct finding *cause = effect->cause;
    if (!cause || is_duplicate(cause, effect))
        return;
    while (cause->cause && is_duplicate(cause->cause, cause))
        cause = cause->cause;
    effect->cause = cause;
    effect->next = cause->effects;
    cause->effects = effect;
}

void root_cause_assign(finding_list *findings, struct expr_env *env, const struct weights *weights) {
    vec_sort(findings, finding_compare);
    for (size_t i = findings->count; i-- > 0;)
        findings->items[i]->cause = find_cause(findings, i, env, weights);
    for (size_t i = findings->count; i-- > 0;)
        link_to_cause(findings->items[i]);
    size_t kept = 0;
    vec_each(finding, findings)
        if (!(*finding)->cause)
            findings->items[kept++] = *finding;
    findings->count = kept;
}
