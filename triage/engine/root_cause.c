/* One cause, one finding: an effect is folded under its cause, by the cause graph or by a rule's own `explains`. */
#include "engine/finding_relation.h"
#include "engine/rule_eval.h"
#include "facts/tables/tables.h"

static bool selects(const struct explanation *explanation, const struct rule *rule) {
    return (!explanation->kind || strcmp(explanation->kind, rule->kind) == 0) &&
           (!explanation->rule || strcmp(explanation->rule, rule->id) == 0) &&
           (!explanation->table || explanation->table->columns == rule->table->columns);
}

/* Two crashes in one function are two rows, and stay two findings. Two sites with one culprit are one. */
static bool is_duplicate(const struct finding *a, const struct finding *b) {
    if (!*a->culprit || strcmp(a->culprit, b->culprit) != 0)
        return false;
    if (a->row == b->row && a->rule->table != table_registry_schemas[0])
        return true;
    bool distinct_rows = a->rule->table == b->rule->table && !schema_find_column(a->rule->table, bytes_of("site"));
    return !distinct_rows && strcmp(a->rule->kind, b->rule->kind) == 0;
}

/* A team's `symptom`: a fault in the program's own code can show anywhere, and any fault can show in the log. */
static bool is_symptom_of(const struct finding *effect, const struct finding *cause) {
    return effect->rule->symptom && effect->severity > SEVERITY_INFO && !cause->rule->symptom &&
           (facts_table(cause->rule->table)->from_profiles || effect->rule->table == &logs_templates_table.schema);
}

struct cause_search {
    struct expr_env *world;
    const struct weights *weights;
};

/* `when` may be NULL. The rows are those that it names as the cause's and the effect's. */
static bool holds_between(const struct cause_search *folding, const struct expr *when, const struct finding *cause,
                          const struct finding *effect, const void *cause_row, const void *effect_row) {
    struct relation relation = finding_relation_between(cause, effect, folding->weights);
    const void **rows = &folding->world->rows[SUMMARY_TABLE_COUNT];
    rows[ROW_SELF] = cause_row;
    rows[ROW_RELATION] = &relation;
    rows[ROW_EFFECT] = effect_row;
    bool holds = !when || rule_eval_condition(when, folding->world);
    rows[ROW_SELF] = rows[ROW_RELATION] = rows[ROW_EFFECT] = NULL;
    return holds;
}

static bool rule_explains(const struct cause_search *folding, const struct finding *cause,
                          const struct finding *effect) {
    for (size_t i = 0; i < cause->rule->explains_count; i++) {
        const struct explanation *explanation = &cause->rule->explains[i];
        if (selects(explanation, effect->rule) &&
            holds_between(folding, explanation->when, cause, effect, cause->row, effect->row))
            return true;
    }
    return false;
}

static bool graph_explains(const struct cause_search *folding, const struct finding *cause,
                           const struct finding *effect) {
    const struct resource *resource = cause->rule->resource;
    for (size_t i = 0; resource && i < resource->edge_count; i++) {
        if (resource->edges[i].effect != effect->rule->resource)
            continue;
        struct finding_facts cause_facts = finding_relation_facts(cause);
        struct finding_facts effect_facts = finding_relation_facts(effect);
        if (holds_between(folding, resource->edges[i].when, cause, effect, &cause_facts, &effect_facts))
            return true;
    }
    return false;
}

static bool explains(const struct cause_search *folding, const struct finding *cause, const struct finding *effect) {
    if (cause->severity == SEVERITY_INFO && effect->severity > SEVERITY_INFO)
        return false;
    if (is_symptom_of(effect, cause))
        return true;
    if (yaml_get(cause->rule->source, "explains"))
        return rule_explains(folding, cause, effect);
    return graph_explains(folding, cause, effect);
}

static bool descends_from(const struct finding *finding, const struct finding *origin) {
    while (finding != origin && finding->cause)
        finding = finding->cause;
    return finding == origin;
}

void root_cause_assign(finding_list *findings, struct expr_env *world, const struct weights *weights) {
    const struct cause_search folding = {world, weights};
    /* Causes are assigned in ascending rank, so that of two findings which explain each other, the higher wins. */
    vec_sort(findings, finding_compare);
    for (size_t i = findings->count; i-- > 0;) {
        struct finding *effect = findings->items[i];
        for (size_t earlier = 0; !effect->cause && earlier < i; earlier++)
            if (is_duplicate(findings->items[earlier], effect) && !descends_from(findings->items[earlier], effect))
                effect->cause = findings->items[earlier];
        vec_each(cause, findings)
            if (!effect->cause && !descends_from(*cause, effect) && explains(&folding, *cause, effect))
                effect->cause = *cause;
    }
    for (size_t i = findings->count; i-- > 0;) {
        struct finding *effect = findings->items[i];
        for (struct finding *above = effect->cause; above; above = above->cause)
            above->severity = MAX(above->severity, effect->severity);
        /* A second rule's word for the same thing is not shown, and what it explains goes to the first. */
        struct finding *cause = effect->cause;
        while (cause && cause->cause && is_duplicate(cause->cause, cause))
            cause = cause->cause;
        if (cause && !is_duplicate(effect->cause, effect)) {
            effect->cause = cause;
            effect->next = cause->effects;
            cause->effects = effect;
        }
    }
    size_t kept = 0;
    vec_each(finding, findings)
        if (!(*finding)->cause)
            findings->items[kept++] = *finding;
    findings->count = kept;
}
