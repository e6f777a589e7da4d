/* The strings and stacks of a trace. Each generation numbers them from scratch. The dictionary maps those numbers to
 * ids that are stable for the whole trace, where 0 is the empty string or stack. A definition is only indexed when it
 * is read, and is decoded when an event first uses it. */
#pragma once

#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"
#include "model/pool.h"

struct trace_dictionary_entry {
    uint32_t offset; /* of the definition in `data`; 0 if there is none */
    uint32_t id;     /* the stable id plus one; 0 until an event uses it */
};

typedef VEC(struct trace_dictionary_entry) trace_dictionary_table;

struct trace_dictionary_frame {
    uint64_t address;
    uint32_t function, file, line;
    frame_id published;
};

/* Where a goroutine blocks: the first function outside the runtime, and the function that it called to wait. */
struct trace_wait_site {
    uint32_t waiter, wait; /* strings */
};

struct trace_dictionary {
    struct bytes data; /* the current generation; borrowed */
    trace_dictionary_table string_table, stack_table;
    struct interner *strings, *addresses, *stacks;
    VEC(struct trace_dictionary_frame) frames; /* by id in `addresses` */
    VEC(uint32_t) root_functions;              /* by stack: the name of its outermost function */
    VEC(uint32_t) wait_sites; /* by stack: an id in `wait_site_ids` plus one; 0 until it is first needed */
    struct pair_interner *wait_site_ids;
    VEC(struct trace_wait_site) wait_site_list;
    VEC(uint32_t) scratch;
    VEC(stack_id) published; /* by stack */
    size_t size;
    bool over_limit; /* new strings and stacks have been given id 0 */
};

void trace_dictionary_init(struct trace_dictionary *dictionary);
void trace_dictionary_free(struct trace_dictionary *dictionary);

/* Forgets the numbers of the previous generation. The next definitions are inside `data`. */
void trace_dictionary_start_generation(struct trace_dictionary *dictionary, struct bytes data);

/* Each reads one definition from `in`, which points into `data`. Damaged input sets the cursor's `overrun`.
 * trace_dictionary_define_stack returns the highest string number that the stack refers to. */
void trace_dictionary_define_string(struct trace_dictionary *dictionary, struct cursor *in);
uint64_t trace_dictionary_define_stack(struct trace_dictionary *dictionary, struct cursor *in);

/* These return the stable id for one of the generation's numbers, and for a string that is not in the trace. */
uint32_t trace_dictionary_string(struct trace_dictionary *dictionary, uint64_t number);
uint32_t trace_dictionary_stack(struct trace_dictionary *dictionary, uint64_t number);
uint32_t trace_dictionary_add(struct trace_dictionary *dictionary, struct bytes text);

static inline struct bytes trace_dictionary_text(const struct trace_dictionary *dictionary, uint32_t string) {
    return interner_key(dictionary->strings, string);
}

/* Returns the index in `wait_site_list` of a stack's wait site, plus one. Returns 0 for the empty stack. */
uint32_t trace_dictionary_wait_site(struct trace_dictionary *dictionary, uint32_t stack);

/* Adds a stack to the bundle's pool, and returns its id there. */
stack_id trace_dictionary_publish(struct trace_dictionary *dictionary, struct pool *pool, uint32_t stack);
