/* The evidence that a rule's test case describes, as a bundle. docs/rules.md has the keys. */
#pragma once

#include "archive/bundle.h"
#include "base/document.h"
#include "expr/value.h"

/* Builds the bundle, or loads the one that the case names. The caller frees it. */
struct error *sketch_bundle(const struct node *test, struct bundle **bundle) MUST_USE;

/* The rest is what the sketch_ files share. */
struct sketch {
    struct pool *pool;
    struct evidence *evidence;
    int64_t start, interval;
    size_t snapshots;
};

static inline int64_t sketch_time(const struct sketch *sketch, size_t snapshot) {
    return sketch->start + (int64_t)snapshot * sketch->interval;
}

/* Reads "5" or "10MiB..90MiB" as it stands at a snapshot. False if the text is neither. */
bool sketch_parse_amount(const struct sketch *sketch, const char *text, size_t snapshot, double *number,
                         enum value_kind *type);

/* The same for a node that may also be a list, with an item for each snapshot. "_" gives NaN.
 * TYPE_MEASURE takes any unit. */
struct error *sketch_amount(const struct sketch *sketch, const struct node *node, size_t snapshot,
                            enum value_kind wanted, double *number) MUST_USE;

/* A whole number from 1 to `most`. It leaves `count` alone where `node` is NULL. */
struct error *sketch_count(const struct node *node, size_t most, size_t *count) MUST_USE;

/* The item for a snapshot, from a list that must have one for each. */
struct error *sketch_item(const struct sketch *sketch, const struct node *list, size_t snapshot,
                          const struct node **item) MUST_USE;

/* Each adds its parts of the case. */
struct error *sketch_profiles(const struct sketch *sketch, const struct node *test) MUST_USE;
struct error *sketch_metrics(const struct sketch *sketch, const struct node *metrics) MUST_USE;
struct error *sketch_logs(const struct sketch *sketch, const struct node *logs) MUST_USE;
struct error *sketch_records(const struct sketch *sketch, const struct node *records) MUST_USE;
struct error *sketch_events(const struct sketch *sketch, const struct node *events, struct target *target) MUST_USE;

/* An entry's `stack`. */
struct error *sketch_stack(struct pool *pool, const struct node *entry, stack_id *stack) MUST_USE;

/* `trace` may be NULL. */
struct error *sketch_trace(const struct sketch *sketch, const struct node *trace) MUST_USE;
