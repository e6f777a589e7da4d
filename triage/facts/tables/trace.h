/* What the tables about Go execution traces share. */
#pragma once

#include "facts/stack_history.h"

/* The profiles of one kind that the traces were decoded into, one for each trace. The caller frees the list. */
profile_list trace_profiles(struct facts *facts, enum profile_kind kind);

/* A sample's value, or 0 if it is the capture's own or its profile has no such type. */
double trace_value(struct facts *facts, const struct profile *profile, size_t sample, const char *sample_type);

struct rows trace_absent(struct facts *facts);

/* Builds the equivalent of a mutex profile from the traces: the time that goroutines waited for locks, by the stack
 * that released the lock. Returns NULL if there is no trace. The caller frees it. */
struct profile *trace_locks(struct facts *facts);
