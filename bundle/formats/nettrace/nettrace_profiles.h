/* Builds the profiles of a .NET process from its sums. nettrace.h lists them. */
#pragma once

#include "formats/nettrace/nettrace_stacks.h"

/* Call nettrace_counters_publish first. */
void nettrace_profiles_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink);
