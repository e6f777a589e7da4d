#include "engine/diagnosis.h"

#include <math.h>

#include "engine/judge.h"
#include "facts/metrics.h"
#include "facts/tables/peers.h"

/* What the targets so far have shown of one check. */
struct topic {
    bool judged, alarming;
    const char *detail;
};

const char *diagnosis_verdict_name(enum verdict verdict) {
    static const char *const names[] = {"insufficient", "healthy", "warning", "critical"};
    return names[verdict];
}

enum verdict diagnosis_verdict_of(const char *name) {
    enum verdict verdict = VERDICT_CRITICAL;
    while (verdict > VERDICT_INSUFFICIENT && !(name && strcmp(name, diagnosis_verdict_name(verdict)) == 0))
        verdict--;
    return verdict;
}

const struct finding *diagnosis_next(const struct finding *finding) {
    if (finding->effects)
        return finding->effects;
    while (finding->cause && !finding->next)
        finding = finding->cause;
    if (finding->alike)
        return finding->alike;
    return finding->next || !finding->lead ? finding->next : finding->lead->next;
}

static void note_in_topics(const struct rulebook *book, const struct rule *rule, bool alarming,
                           struct expr_world *world, struct topic *topics) {
    for (size_t i = 0; i < book->check_count; i++) {
        const struct check *check = &book->checks[i];
        topics[i].alarming |= alarming && rule->check && strcmp(rule->check, check->name) == 0;
        if (check->lead != rule)
            continue;
        struct value detail = check->fine && !topics[i].judged ? expr_evaluate(check->fine, world) : (struct value){0};
        topics[i].detail = detail.missing ? NULL : detail.text;
        topics[i].judged = true;
    }
}

static const struct target *counterpart(const struct bundle *baseline, const struct target *target) {
    const struct target *same_service = NULL;
    vec_each(other, &baseline->targets) {
        if (strcmp((*other)->name, target->name) == 0)
            return *other;
        if (!same_service && strcmp((*other)->service, target->service) == 0)
            same_service = *other;
    }
    return same_service ? same_service : baseline->targets.items[0];
}

/* Whether what the rule finds goes to `changes`. */
static bool is_change(const struct rule *rule) {
    return strcmp(rule->kind, "change") == 0;
}

const struct finding *diagnosis_first(const struct diagnosis *diagnosis, const struct rule *rule) {
    return is_change(rule) ? diagnosis->changes : diagnosis->findings;
}

static struct facts *make_facts(const struct diagnosis *diagnosis, struct arena *arena, const struct target *target) {
    const struct rulebook *book = diagnosis->book;
    const struct bundle *baseline = diagnosis->baseline;
    const struct facts *sibling = diagnosis->latest_facts;
    struct facts *facts = facts_new(arena, diagnosis->bundle->pool, target, book->roles, &book->glossary, sibling);
    if (baseline)
        facts->baseline = facts_new(arena, baseline->pool, counterpart(baseline, target), book->roles, &book->glossary,
                                    sibling ? sibling->baseline : NULL);
    return facts;
}

struct facts *diagnosis_facts(const struct diagnosis *diagnosis, struct arena *arena, const struct target *target) {
    struct facts *facts = make_facts(diagnosis, arena, target);
    for (size_t i = 0; i < diagnosis->bundle->targets.count; i++)
        if (diagnosis->facts[i]->target == target)
            facts->peers = diagnosis->facts[i]->peers;
    return facts;
}

static void judge_target(struct diagnosis *diagnosis, struct facts *facts, name_shortener *shorten,
                         struct topic *topics, finding_list *causes, finding_list *changes) {
    const struct rulebook *book = diagnosis->book;
    const struct target *target = facts->target;
    struct expr_world world = facts_world(facts);
    world.add_short_name = shorten;
    AUTO_FREE finding_list findings = {0};
    for (const struct rule *rule = book->rules; rule < book->rules + book->rule_count; rule++) {
        size_t before = findings.count;
        struct judgement judgement = judge_rule(rule, facts, &world, is_change(rule) ? changes : &findings);
        if (judgement.skipped)
            vec_push(&diagnosis->skipped, (struct skipped){rule, target, judgement.skipped});
        if (judgement.skipped || !judgement.applies)
            continue;
        if (facts_table(rule->table)->from_profiles)
            diagnosis->verdict = VERDICT_HEALTHY;
        note_in_topics(book, rule, findings.count > before && findings.items[before]->severity > SEVERITY_INFO, &world,
                       topics);
    }
    causes_fold(&findings, &world);
    vec_each(finding, &findings)
        vec_push(causes, *finding);
    struct numbers cores = metrics_named(facts, "cores").values;
    if (cores.count && diagnosis->bundle->targets.count == 1)
        diagnosis->cores = cores.items[0];
}

static struct finding *link_by_weight(finding_list *findings) {
    vec_sort(findings, judge_by_weight);
    struct finding *first = NULL;
    for (size_t i = findings->count; i-- > 0;) {
        findings->items[i]->next = first;
        first = findings->items[i];
    }
    return first;
}

struct diagnosis *diagnosis_make(const struct rulebook *book, const struct bundle *bundle, name_shortener *shorten) {
    return diagnosis_compare(book, bundle, NULL, shorten);
}

struct diagnosis *diagnosis_compare(const struct rulebook *book, const struct bundle *bundle,
                                    const struct bundle *baseline, name_shortener *shorten) {
    struct diagnosis *diagnosis = xmalloc(sizeof *diagnosis);
    *diagnosis =
        (struct diagnosis){.arena = arena_new(), .book = book, .bundle = bundle, .baseline = baseline, .cores = NAN};
    struct topic *topics = arena_array(diagnosis->arena, struct topic, book->check_count);
    AUTO_FREE finding_list causes = {0};
    AUTO_FREE finding_list changes = {0};
    diagnosis->facts = arena_array(diagnosis->arena, struct facts *, bundle->targets.count);
    for (size_t i = 0; i < bundle->targets.count; i++)
        diagnosis->latest_facts = diagnosis->facts[i] =
            make_facts(diagnosis, diagnosis->arena, bundle->targets.items[i]);
    peers_introduce(diagnosis->facts, bundle->targets.count);
    for (size_t i = 0; i < bundle->targets.count; i++)
        judge_target(diagnosis, diagnosis->facts[i], shorten, topics, &causes, &changes);

    alike_fold(&causes);
    diagnosis->findings = link_by_weight(&causes);
    diagnosis->changes = link_by_weight(&changes);
    if (diagnosis->findings && diagnosis->findings->severity > SEVERITY_INFO)
        diagnosis->verdict = diagnosis->findings->severity == SEVERITY_CRITICAL ? VERDICT_CRITICAL : VERDICT_WARNING;
    for (size_t i = 0; i < book->check_count; i++)
        if (topics[i].judged && !topics[i].alarming)
            vec_push(&diagnosis->fine,
                     (struct fine){&book->checks[i], bundle->targets.count == 1 ? topics[i].detail : NULL});
    return diagnosis;
}

void diagnosis_free(struct diagnosis *diagnosis) {
    if (!diagnosis)
        return;
    vec_free(&diagnosis->skipped);
    vec_free(&diagnosis->fine);
    arena_free(diagnosis->arena);
    free(diagnosis);
}
