/* One of a .NET process's stacks at a time, as the methods that its addresses lie in, and what their names tell. */
#pragma once

#include "formats/nettrace/nettrace_stacks.h"

struct nettrace_call {
    struct bytes name; /* empty where no method holds the address */
    uint64_t address;
    bool is_state_machine; /* an async method's or an iterator's */
    frame_id native;       /* set where the kernel sampled code that is not managed */
};

struct nettrace_calls {
    const struct nettrace *process;
    VEC(struct nettrace_call) list; /* leaf first; good until the next nettrace_calls_load */
    bool has_missing_names;         /* in any stack so far */

    struct interner *callers;
    VEC(struct bytes) callees; /* by caller */
    struct buffer name;
};

/* The process's methods must be sorted. */
void nettrace_calls_init(struct nettrace_calls *all, const struct nettrace *process);

/* False if no method holds the address. */
bool nettrace_calls_lookup(const struct nettrace_calls *all, uint64_t address, struct nettrace_call *call);

void nettrace_calls_load(struct nettrace_calls *all, uint32_t stack);
enum nettrace_activity nettrace_calls_activity(const struct nettrace_calls *all);

/* Names an inlined endpoint, and takes out the calls that are worth no frame. */
void nettrace_calls_simplify(struct nettrace_calls *all);

void nettrace_calls_free(struct nettrace_calls *all);
