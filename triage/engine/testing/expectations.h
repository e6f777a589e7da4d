/* What a rule's test case expects, held against a diagnosis. docs/rules.md has the keys. */
#pragma once

#include "engine/diagnosis.h"

struct expectation_failure {
    const char *message;     /* "FILE:LINE:COLUMN: what was expected, and what happened" */
    const struct rule *rule; /* that it is about; or NULL */
};

typedef VEC(struct expectation_failure) expectation_failures;

/* Adds each expectation that was not met; the messages live as long as the diagnosis.
 * An error is a mistake in the case itself. */
struct error *expectations_check(const struct yaml_node *test, const struct diagnosis *diagnosis,
                                 expectation_failures *list) MUST_USE;
