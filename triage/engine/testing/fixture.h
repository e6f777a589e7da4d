/* The evidence that a rule's test case describes, as a bundle. docs/rules.md has the keys. */
#pragma once

#include "expr/value.h"
#include "loader/bundle_load.h"
#include "parse/yaml.h"

/* Builds the bundle, or loads the one that the case names. The caller frees it. */
struct error *fixture_build_bundle(const struct yaml_node *test, struct bundle **bundle) MUST_USE;

/* The rest is what the sketch_ files share. */
struct rule_fixture {
    struct pool *pool;
    struct evidence *evidence;
    int64_t start, interval;
    size_t snapshots;
};

static inline int64_t fixture_time(const struct rule_fixture *sketch, size_t snapshot) {
    return sketch->start + (int64_t)snapshot * sketch->interval;
}

/* Reads "5" or "10MiB..90MiB" as it stands at a snapshot. False if the text is neither. */
bool fixture_parse_amount(const struct rule_fixture *sketch, const char *text, size_t snapshot, double *number,
                          enum value_kind *type);

/* The same for a node that may also be a list, with an item for each snapshot. "_" gives NaN.
 * TYPE_MEASURE takes any unit. */
struct error *fixture_read_amount(const struct rule_fixture *sketch, const struct yaml_node *node, size_t snapshot,
                                  enum value_kind wanted, double *number) MUST_USE;

/* A whole number from 1 to `most`. It leaves `count` alone where `node` is NULL. */
struct error *fixture_read_count(const struct yaml_node *node, size_t most, size_t *count) MUST_USE;

/* The item for a snapshot, from a list that must have one for each. */
struct error *fixture_snapshot_item(const struct rule_fixture *sketch, const struct yaml_node *list, size_t snapshot,
                                    const struct yaml_node **item) MUST_USE;

/* Each adds its parts of the case. */
struct error *fixture_add_profiles(const struct rule_fixture *sketch, const struct yaml_node *test) MUST_USE;
struct error *fixture_add_metrics(const struct rule_fixture *sketch, const struct yaml_node *metrics) MUST_USE;
struct error *fixture_add_logs(const struct rule_fixture *sketch, const struct yaml_node *logs) MUST_USE;
struct error *fixture_add_records(const struct rule_fixture *sketch, const struct yaml_node *records) MUST_USE;
struct error *fixture_add_events(const struct rule_fixture *sketch, const struct yaml_node *events,
                                 struct bundle_target *target) MUST_USE;

/* An entry's `stack`. */
struct error *fixture_read_stack(struct pool *pool, const struct yaml_node *entry, stack_id *stack) MUST_USE;

/* `trace` may be NULL. */
struct error *fixture_add_trace(const struct rule_fixture *sketch, const struct yaml_node *trace) MUST_USE;
