/* A trace's strings and stacks. The trace numbers them anew in each generation. Here each gets a lasting id when an
 * event first uses it, and 0 is the empty one. */
#pragma once

#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"
#include "model/pool.h"

struct trace_dictionary_entry {
    uint32_t offset; /* in `data`, of its length; 0: it is not defined */
    uint32_t id;     /* plus one; 0: nothing has used it yet */
};

typedef VEC(struct trace_dictionary_entry) trace_dictionary_table;

struct trace_dictionary_frame {
    uint64_t address;
    uint32_t function, file, line;
    frame_id published;
};

struct trace_dictionary {
    struct bytes data; /* borrowed: the generation that the tables lead into */
    trace_dictionary_table string_table, stack_table;
    struct interner *strings, *addresses, *stacks;
    VEC(struct trace_dictionary_frame) frames; /* by place */
    VEC(uint32_t) root_functions;              /* by stack: the name of its outermost function */
    VEC(uint32_t) scratch;
    VEC(stack_id) published; /* by stack */
    size_t size;
    bool over_limit; /* past the limit, new ones have come out empty */
};

void trace_dictionary_init(struct trace_dictionary *dictionary);
void trace_dictionary_free(struct trace_dictionary *dictionary);

/* Forgets the trace's numbers, and starts on those in `data`. */
void trace_dictionary_start_generation(struct trace_dictionary *dictionary, struct bytes data);

/* Each takes a definition from `in`, which lies in the data. Damage is an overrun.
 * The second returns the highest number of a string that the stack uses. */
void trace_dictionary_define_string(struct trace_dictionary *dictionary, struct cursor *in);
uint64_t trace_dictionary_define_stack(struct trace_dictionary *dictionary, struct cursor *in);

/* The lasting ids for the trace's numbers, and for a string of the decoder's own. */
uint32_t trace_dictionary_string(struct trace_dictionary *dictionary, uint64_t number);
uint32_t trace_dictionary_stack(struct trace_dictionary *dictionary, uint64_t number);
uint32_t trace_dictionary_add(struct trace_dictionary *dictionary, struct bytes text);

static inline struct bytes trace_dictionary_text(const struct trace_dictionary *dictionary, uint32_t string) {
    return interner_key(dictionary->strings, string);
}

/* The same stack in the bundle's pool. */
stack_id trace_dictionary_publish(struct trace_dictionary *dictionary, struct pool *pool, uint32_t stack);
