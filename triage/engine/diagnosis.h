/* What the rules make of one bundle. Everything in it that came from the bundle is as untrusted as the bundle. */
#pragma once

#include "engine/coverage.h"
#include "engine/rulebook.h"
#include "loader/bundle_load.h"

struct evidence_line {
    const char *text, *file; /* `file` may be NULL */
};

struct finding {
    const struct rule *rule;
    const struct bundle_target *target;
    enum severity severity; /* no lower than any of its effects' */
    double score, size;
    const char *culprit, *title, *advice; /* "" where the rule gives none */
    const char *process;                  /* its program, on a capture of several processes; else NULL */
    struct evidence_line *evidence;
    size_t evidence_count;
    struct texts stack;
    struct numbers trend;
    struct texts reproduce; /* a command of cprof-triage and its options, without the input; or empty */

    struct finding *effects, *next; /* lists, the weightiest first */
    struct finding *cause;
    struct finding *duplicates,
        *primary;    /* the list of the same fault in other targets; and for those, whose list it is */
    const void *row; /* of the rule's table */
};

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
    struct finding *findings; /* the causes, likeliest first */
    struct finding *changes;  /* how it differs from the baseline, which is no verdict */
    struct facts **facts;     /* by target */
    VEC(struct skipped_rule) skipped;
    struct coverage coverage;
    double cores;                     /* of the first target's machine; NaN if unknown */
    const struct facts *latest_facts; /* those that were made last */
};

/* Appends a function's name as titles and evidence are to have it. */
typedef void name_shortener(struct buffer *out, const char *function);

/* It borrows the book and the bundle. */
struct diagnosis *diagnosis_make(const struct rulebook *book, const struct bundle *bundle, name_shortener *shorten);

/* The same, with each target held against its like in `baseline`, which may be NULL and is borrowed too. */
struct diagnosis *diagnosis_compare(const struct rulebook *book, const struct bundle *bundle,
                                    const struct bundle *baseline, name_shortener *shorten);

/* A target's facts, made anew in `arena`. Their baseline is the target with the same name; or else the first of the
 * same service; or else the first. */
struct facts *diagnosis_facts(const struct diagnosis *diagnosis, struct arena *arena,
                              const struct bundle_target *target);

/* Where a walk with diagnosis_next starts, that is to meet all that the rule has found. */
const struct finding *diagnosis_first(const struct diagnosis *diagnosis, const struct rule *rule);

void diagnosis_free(struct diagnosis *diagnosis);
DEFINE_AUTO(diagnosis, diagnosis_free)

const char *diagnosis_verdict_name(enum verdict verdict);

/* VERDICT_INSUFFICIENT where `name` is NULL, or no verdict's. */
enum verdict diagnosis_verdict_of(const char *name);

/* The finding after `finding` in a walk over all causes, their effects and those alike; or NULL. */
const struct finding *diagnosis_next(const struct finding *finding);
