/* Probes a process's allocation functions, pairs each call with its return, and enters the outcome in a ledger. */
#pragma once

#include "sources/native/ledger.h"
#include "sources/native/uprobes.h"

struct heap_calls;

/* `ledger` is borrowed. */
struct heap_calls *heap_calls_new(struct native *native, struct ledger *ledger);
void heap_calls_free(struct heap_calls *calls);

enum heap_calls_part { HEAP_CALLS_FREE, HEAP_CALLS_OTHERS };

/* Probes free first and then the others. `probes` hands its hits to heap_calls_take. */
struct error *heap_calls_probe(struct uprobes *probes, pid_t pid, enum heap_calls_part part) MUST_USE;
uprobes_take heap_calls_take;

/* The calls that were seen, and how often some were lost. */
uint64_t heap_calls_seen(const struct heap_calls *calls);
uint64_t heap_calls_gaps(const struct heap_calls *calls);
