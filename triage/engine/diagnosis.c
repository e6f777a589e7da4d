#include "engine/diagnosis.h"

#include <math.h>

#include "engine/finding_dedup.h"
#include "engine/finding_process.h"
#include "engine/root_cause.h"
#include "engine/rule_eval.h"
#include "facts/metrics.h"
#include "facts/tables/compare/peers.h"

const char *diagnosis_verdict_name(enum verdict verdict) {
    static const char *const names[] = {"healthy", "insufficient", "warning", "critical"};
    return names[verdict];
}

enum verdict diagnosis_verdict_of(const char *name) {
    for (enum verdict verdict = VERDICT_HEALTHY; name && verdict <= VERDICT_CRITICAL; verdict++)
        if (strcmp(name, diagnosis_verdict_name(verdict)) == 0)
            return verdict;
    return VERDICT_INSUFFICIENT;
}

const struct finding *diagnosis_next(const struct finding *finding) {
    if (finding->effects)
        return finding->effects;
    while (finding->cause && !finding->next)
        finding = finding->cause;
    if (finding->duplicates)
        return finding->duplicates;
    if (!finding->next && finding->primary)
        return finding->primary->next;
    return finding->next;
}

/* The baseline's target with the same name. Failing that, its first of the same service, and then its first. */
static const struct bundle_target *counterpart(const struct bundle *baseline, const struct bundle_target *target) {
    const struct bundle_target *same_service = NULL;
    vec_each(other, &baseline->targets) {
        if (strcmp((*other)->name, target->name) == 0)
            return *other;
        if (!same_service && strcmp((*other)->service, target->service) == 0)
            same_service = *other;
    }
    return same_service ? same_service : baseline->targets.items[0];
}

/* Whether the rule's findings go to `changes`. */
static bool is_change(const struct rule *rule) {
    return strcmp(rule->kind, "change") == 0;
}

const struct finding *diagnosis_first(const struct diagnosis *diagnosis, const struct rule *rule) {
    return is_change(rule) ? diagnosis->changes : diagnosis->findings;
}

static struct facts *make_facts(const struct diagnosis *diagnosis, struct arena *arena,
                                const struct bundle_target *target) {
    const struct rulebook *book = diagnosis->book;
    const struct bundle *baseline = diagnosis->baseline;
    const struct facts *sibling = diagnosis->latest_facts;
    struct facts *facts = facts_new(arena, diagnosis->bundle->pool, target, &book->config, sibling);
    if (baseline) {
        const struct facts *baseline_sibling = sibling ? sibling->baseline : NULL;
        facts->baseline =
            facts_new(arena, baseline->pool, counterpart(baseline, target), &book->config, baseline_sibling);
    }
    return facts;
}

struct facts *diagnosis_facts(const struct diagnosis *diagnosis, struct arena *arena,
                              const struct bundle_target *target) {
    struct facts *facts = make_facts(diagnosis, arena, target);
    facts->explaining = true;
    for (size_t i = 0; i < diagnosis->bundle->targets.count; i++)
        if (diagnosis->facts[i]->target == target)
            facts->peers = diagnosis->facts[i]->peers;
    return facts;
}

static void diagnose_target(struct diagnosis *diagnosis, struct facts *facts, name_shortener *shorten,
                            finding_list *causes, finding_list *changes) {
    const struct rulebook *book = diagnosis->book;
    const struct bundle_target *target = facts->target;
    struct expr_env env = table_registry_world(facts);
    env.add_short_name = shorten;
    AUTO_FREE finding_list findings = {0};
    AUTO_FREE struct rule_result *results = xcalloc(book->rule_count, sizeof *results);
    for (size_t i = 0; i < book->rule_count; i++) {
        const struct rule *rule = &book->rules[i];
        results[i] = rule_eval(rule, facts, &env, is_change(rule) ? changes : &findings);
        if (results[i].skip_reason)
            vec_push(&diagnosis->skipped, (struct skipped_rule){rule, target, results[i].skip_reason});
    }
    coverage_add_target(&diagnosis->coverage, book, target, results, &env, diagnosis->bundle->targets.count > 1);
    vec_each(finding, &findings)
        coverage_add_finding(&diagnosis->coverage, (*finding)->rule);
    vec_each(finding, &findings)
        finding_process_add(*finding, facts);
    root_cause_assign(&findings, &env, &book->config.weights);
    vec_each(finding, &findings)
        vec_push(causes, *finding);
    struct numbers cores = metrics_read_name(facts, "cores").values;
    if (cores.count && diagnosis->bundle->targets.count == 1)
        diagnosis->cores = cores.items[0];
}

static struct finding *sort_and_link(finding_list *findings) {
    vec_sort(findings, finding_compare);
    struct finding *first = NULL;
    for (size_t i = findings->count; i-- > 0;) {
        findings->items[i]->next = first;
        first = findings->items[i];
    }
    return first;
}

static enum verdict verdict_of(const struct diagnosis *diagnosis) {
    enum severity worst = SEVERITY_INFO;
    for (const struct finding *finding = diagnosis->findings; finding; finding = finding->next)
        worst = MAX(worst, finding->severity);
    if (worst == SEVERITY_CRITICAL)
        return VERDICT_CRITICAL;
    if (worst == SEVERITY_WARNING)
        return VERDICT_WARNING;
    return diagnosis->coverage.uncovered_targets ? VERDICT_INSUFFICIENT : VERDICT_HEALTHY;
}

struct diagnosis *diagnosis_make(const struct rulebook *book, const struct bundle *bundle, name_shortener *shorten) {
    return diagnosis_compare(book, bundle, NULL, shorten);
}

struct diagnosis *diagnosis_compare(const struct rulebook *book, const struct bundle *bundle,
                                    const struct bundle *baseline, name_shortener *shorten) {
    struct diagnosis *diagnosis = xmalloc(sizeof *diagnosis);
    *diagnosis =
        (struct diagnosis){.arena = arena_new(), .book = book, .bundle = bundle, .baseline = baseline, .cores = NAN};
    coverage_init(&diagnosis->coverage, diagnosis->arena, book);
    AUTO_FREE finding_list causes = {0};
    AUTO_FREE finding_list changes = {0};
    diagnosis->facts = arena_array(diagnosis->arena, struct facts *, bundle->targets.count);
    for (size_t i = 0; i < bundle->targets.count; i++) {
        diagnosis->facts[i] = make_facts(diagnosis, diagnosis->arena, bundle->targets.items[i]);
        diagnosis->latest_facts = diagnosis->facts[i];
    }
    peers_assign(diagnosis->facts, bundle->targets.count);
    for (size_t i = 0; i < bundle->targets.count; i++)
        diagnose_target(diagnosis, diagnosis->facts[i], shorten, &causes, &changes);

    finding_dedup(&causes);
    diagnosis->findings = sort_and_link(&causes);
    diagnosis->changes = sort_and_link(&changes);
    diagnosis->verdict = verdict_of(diagnosis);
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis) {
    if (!diagnosis)
        return;
    vec_free(&diagnosis->skipped);
    coverage_free(&diagnosis->coverage);
    arena_free(diagnosis->arena);
    free(diagnosis);
}
