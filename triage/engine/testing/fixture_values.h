/* The target that a test case is building, and the numbers in a case, which may vary from snapshot to snapshot. */
#pragma once

#include "expr/value.h"
#include "model/evidence.h"
#include "parse/yaml.h"

struct rule_fixture {
    struct pool *pool;
    struct evidence *evidence;
    int64_t start, interval;
    size_t snapshots;
};

static inline int64_t fixture_time(const struct rule_fixture *fixture, size_t snapshot) {
    return fixture->start + (int64_t)snapshot * fixture->interval;
}

/* Parses "5", or interpolates a range such as "10MiB..90MiB" at a snapshot. Returns false if the text is neither. */
bool fixture_parse_amount(const struct rule_fixture *fixture, const char *text, size_t snapshot, double *number,
                          enum value_kind *type);

/* Like fixture_parse_amount, for a node that may also be a list with an item for each snapshot. "_" gives NaN.
 * If `wanted` is TYPE_MEASURE, any unit is accepted. */
struct error *fixture_read_amount(const struct rule_fixture *fixture, const struct yaml_node *node, size_t snapshot,
                                  enum value_kind wanted, double *number) MUST_USE;

/* Reads an integer from 1 to `max`. Does nothing if `node` is NULL. */
struct error *fixture_read_count(const struct yaml_node *node, size_t max, size_t *count) MUST_USE;

/* Finds a snapshot's item in a list that must have one for each snapshot. */
struct error *fixture_snapshot_item(const struct rule_fixture *fixture, const struct yaml_node *list, size_t snapshot,
                                    const struct yaml_node **item) MUST_USE;
