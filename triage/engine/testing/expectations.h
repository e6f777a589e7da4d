/* Compares a diagnosis with what a test case expects. docs/rules.md describes the keys. */
#pragma once

#include "engine/diagnosis.h"

struct expectation_failure {
    const char *message;     /* "FILE:LINE:COLUMN: what was expected, and what happened" */
    const struct rule *rule; /* the rule that it is about, or NULL */
};

typedef VEC(struct expectation_failure) expectation_failures;

/* Adds a failure for each expectation that was not met. The messages live as long as the diagnosis. An error means that
 * the case itself is invalid. */
struct error *expectations_check(const struct yaml_node *test, const struct diagnosis *diagnosis,
                                 expectation_failures *list) MUST_USE;
