/* engine/testing runs the cases of `cprof-triage rules test`. docs/rules.md describes their keys.
 *
 * fixture.c builds a bundle from a case's YAML, with a fixture_*.c file for each kind of evidence. The command then
 * diagnoses that bundle as it would any other, and expectations.h compares the result with the case's `expect`. */
#pragma once

#include "model/bundle.h"
#include "parse/yaml.h"

/* Builds the bundle that the case describes, or loads the one that it names. The caller frees it. */
struct error *fixture_build_bundle(const struct yaml_node *test, struct bundle **bundle) MUST_USE;
