/* triage/engine evaluates the rule files on a bundle's facts, and reaches a verdict.
 *
 * Loading: rulebook merges the files, and has rule, check and cause_graph compile their parts against table_registry.
 * rule_lint warns of likely mistakes.
 *
 * Diagnosing, for each target: rule_eval turns rows into findings, coverage records what could not be checked, and
 * root_cause puts effects under their causes. finding_dedup then merges the faults that several targets share.
 *
 * testing/ builds the bundles of `rules test` cases, and checks what they expect.
 *
 * This header has the result. Any text in it that came from the bundle is untrusted. */
#pragma once

#include "engine/coverage.h"
#include "engine/finding.h"
#include "engine/rulebook.h"
#include "model/bundle.h"

struct skipped_rule {
    const struct rule *rule;
    const struct bundle_target *target;
    const char *reason;
};

/* In the order of --fail-on. */
enum verdict { VERDICT_HEALTHY, VERDICT_INSUFFICIENT, VERDICT_WARNING, VERDICT_CRITICAL };

struct diagnosis {
    struct arena *arena;
    const struct rulebook *book;
    const struct bundle *bundle;
    const struct bundle *baseline; /* or NULL */
    enum verdict verdict;
    struct finding *findings; /* the root causes, likeliest first */
    struct finding *changes;  /* differences from the baseline, which don't affect the verdict */
    struct facts **facts;     /* by target */
    VEC(struct skipped_rule) skipped;
    struct coverage coverage;
    double cores;                     /* of the host, if the bundle has one target; NaN if unknown */
    const struct facts *latest_facts; /* the last that were made, for reuse of their function table */
};

/* Appends a function's name in the form that titles and evidence use. */
typedef void name_shortener(struct buffer *out, const char *function);

/* The diagnosis borrows the book and the bundle. */
struct diagnosis *diagnosis_make(const struct rulebook *book, const struct bundle *bundle, name_shortener *shorten);

/* Like diagnosis_make, and compares each target with its counterpart in `baseline`, which may be NULL and is borrowed.
 */
struct diagnosis *diagnosis_compare(const struct rulebook *book, const struct bundle *bundle,
                                    const struct bundle *baseline, name_shortener *shorten);

/* Makes a target's facts again in `arena`, with `explaining` set. */
struct facts *diagnosis_facts(const struct diagnosis *diagnosis, struct arena *arena,
                              const struct bundle_target *target);

/* The start of a walk with diagnosis_next that visits all of the rule's findings. */
const struct finding *diagnosis_first(const struct diagnosis *diagnosis, const struct rule *rule);

void diagnosis_free(struct diagnosis *diagnosis);
DEFINE_AUTO(diagnosis, diagnosis_free)

const char *diagnosis_verdict_name(enum verdict verdict);

/* Returns VERDICT_INSUFFICIENT if `name` is NULL or unknown. */
enum verdict diagnosis_verdict_of(const char *name);

/* The next finding in a depth-first walk over causes, effects and duplicates, or NULL. */
const struct finding *diagnosis_next(const struct finding *finding);
