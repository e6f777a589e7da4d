/* Adds each kind of evidence that a test case describes. Any node but `test` and `entry` may be NULL. */
#pragma once

#include "engine/testing/fixture_values.h"
#include "model/bundle.h"

/* In fixture_profiles.c. */
struct error *fixture_add_profiles(const struct rule_fixture *fixture, const struct yaml_node *test) MUST_USE;
struct error *fixture_read_stack(struct pool *pool, const struct yaml_node *entry, stack_id *stack) MUST_USE;

/* In fixture_trace.c. */
struct error *fixture_add_trace(const struct rule_fixture *fixture, const struct yaml_node *trace) MUST_USE;

/* In fixture_telemetry.c. */
struct error *fixture_add_metrics(const struct rule_fixture *fixture, const struct yaml_node *metrics) MUST_USE;
struct error *fixture_add_logs(const struct rule_fixture *fixture, const struct yaml_node *logs) MUST_USE;
struct error *fixture_add_records(const struct rule_fixture *fixture, const struct yaml_node *records) MUST_USE;

/* In fixture_run_events.c. */
struct error *fixture_add_events(const struct rule_fixture *fixture, const struct yaml_node *events,
                                 struct bundle_target *target) MUST_USE;
