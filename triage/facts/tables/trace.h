/* What the tables about Go execution traces share. */
#pragma once

#include "facts/stack_history.h"

/* The profiles of one of the kinds that a trace gives, one for each trace. The caller frees the list. */
profile_list trace_profiles(struct facts *facts, enum profile_kind kind);

/* A sample's value, or 0 if it is the capture's own or its profile has no such type. */
double trace_value(struct facts *facts, const struct profile *profile, size_t sample, const char *sample_type);

struct rows trace_absent(struct facts *facts);

/* The time that goroutines waited for locks, by the stack that released the lock and is to answer for the wait:
 * a mutex profile in all but name. The caller frees it. NULL if there is no trace. */
struct profile *trace_locks(struct facts *facts);
