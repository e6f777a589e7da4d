/* One cause, one finding: what a rule `explains` is folded under it. */
#include "engine/judge.h"
#include "expr/trend.h"
#include "facts/stacks/names.h"
#include "facts/tables/tables.h"

static bool is_on(const char *function, struct texts stack) {
    struct bytes parent = names_split(bytes_of(function)).parent;
    for (size_t i = 0; *function && i < stack.count; i++)
        if (bytes_equal(parent, names_split(bytes_of(stack.items[i])).parent))
            return true;
    return false;
}

static bool selects(const struct explanation *explanation, const struct rule *rule) {
    return (!explanation->kind || strcmp(explanation->kind, rule->kind) == 0) &&
           (!explanation->rule || strcmp(explanation->rule, rule->id) == 0) &&
           (!explanation->table || explanation->table->columns == rule->table->columns);
}

static bool says_the_same(const struct finding *a, const struct finding *b) {
    bool same_row = a->row == b->row && a->rule->table != facts_schemas[0];
    return *a->culprit && strcmp(a->culprit, b->culprit) == 0 &&
           (same_row || strcmp(a->rule->kind, b->rule->kind) == 0);
}

/* A fault in the program's own code can show anywhere, and any fault can show in the log. */
static bool is_symptom_of(const struct finding *effect, const struct finding *cause) {
    return effect->rule->symptom && effect->severity > SEVERITY_INFO && !cause->rule->symptom &&
           (facts_table(cause->rule->table)->from_profiles || effect->rule->table == &logs_templates_table.schema);
}

static bool explains(const struct finding *cause, const struct finding *effect, struct expr_world *world) {
    struct relation relation = {
        .same_culprit = *cause->culprit && strcmp(cause->culprit, effect->culprit) == 0,
        .shares_stack = is_on(cause->culprit, effect->stack) || is_on(effect->culprit, cause->stack),
        .in_step = trend_in_step(cause->trend, effect->trend),
        .culprit = effect->culprit,
        .stack = effect->stack,
    };
    if (cause->severity == SEVERITY_INFO && effect->severity > SEVERITY_INFO)
        return false;
    if (is_symptom_of(effect, cause))
        return true;
    world->rows[FACTS_SUMMARIES + ROW_OWN] = cause->row;
    world->rows[FACTS_SUMMARIES + ROW_RELATION] = &relation;
    world->rows[FACTS_SUMMARIES + ROW_EFFECT] = effect->row;
    bool found = false;
    for (size_t i = 0; !found && i < cause->rule->explains_count; i++) {
        const struct explanation *explanation = &cause->rule->explains[i];
        found = selects(explanation, effect->rule) && (!explanation->when || judge_holds(explanation->when, world));
    }
    world->rows[FACTS_SUMMARIES + ROW_RELATION] = NULL;
    return found;
}

static bool stems_from(const struct finding *finding, const struct finding *origin) {
    while (finding != origin && finding->cause)
        finding = finding->cause;
    return finding == origin;
}

void causes_fold(finding_list *findings, struct expr_world *world) {
    /* The slightest choose first, so that of two which explain each other, the weightier is the cause. */
    vec_sort(findings, judge_by_weight);
    for (size_t i = findings->count; i-- > 0;) {
        struct finding *effect = findings->items[i];
        for (size_t earlier = 0; !effect->cause && earlier < i; earlier++)
            if (says_the_same(findings->items[earlier], effect) && !stems_from(findings->items[earlier], effect))
                effect->cause = findings->items[earlier];
        vec_each(cause, findings)
            if (!effect->cause && !stems_from(*cause, effect) && explains(*cause, effect, world))
                effect->cause = *cause;
    }
    for (size_t i = findings->count; i-- > 0;) {
        struct finding *effect = findings->items[i];
        for (struct finding *above = effect->cause; above; above = above->cause)
            above->severity = MAX(above->severity, effect->severity);
        /* A second rule's word for the same thing is not shown, and what it explains goes to the first. */
        struct finding *cause = effect->cause;
        while (cause && cause->cause && says_the_same(cause->cause, cause))
            cause = cause->cause;
        if (cause && !says_the_same(effect->cause, effect)) {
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
