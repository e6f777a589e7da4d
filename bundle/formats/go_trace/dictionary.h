/* A trace's strings and stacks. The trace numbers them anew in each generation. Here each gets a lasting id when an
 * event first uses it, and 0 is the empty one. */
#pragma once

#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"
#include "model/pool.h"

struct dictionary_entry {
    uint32_t offset; /* in `data`, of its length; 0: it is not defined */
    uint32_t id;     /* plus one; 0: nothing has used it yet */
};

typedef VEC(struct dictionary_entry) dictionary_table;

struct dictionary_frame {
    uint64_t address;
    uint32_t function, file, line;
    frame_id published;
};

struct dictionary {
    struct bytes data; /* borrowed: the generation that the tables lead into */
    dictionary_table string_table, stack_table;
    struct interner *strings, *places, *stacks;
    VEC(struct dictionary_frame) frames; /* by place */
    VEC(uint32_t) roots;                 /* by stack: the name of its outermost function */
    VEC(uint32_t) scratch;
    VEC(stack_id) published; /* by stack */
    size_t size;
    bool full; /* past the limit, new ones have come out empty */
};

void dictionary_init(struct dictionary *dictionary);
void dictionary_free(struct dictionary *dictionary);

/* Forgets the trace's numbers, and starts on those in `data`. */
void dictionary_open(struct dictionary *dictionary, struct bytes data);

/* Each takes a definition from `in`, which lies in the data. Damage is an overrun.
 * The second returns the highest number of a string that the stack uses. */
void dictionary_define_string(struct dictionary *dictionary, struct cursor *in);
uint64_t dictionary_define_stack(struct dictionary *dictionary, struct cursor *in);

/* The lasting ids for the trace's numbers, and for a string of the decoder's own. */
uint32_t dictionary_string(struct dictionary *dictionary, uint64_t number);
uint32_t dictionary_stack(struct dictionary *dictionary, uint64_t number);
uint32_t dictionary_add(struct dictionary *dictionary, struct bytes text);

static inline struct bytes dictionary_text(const struct dictionary *dictionary, uint32_t string) {
    return interner_key(dictionary->strings, string);
}

/* The same stack in the bundle's pool. */
stack_id dictionary_publish(struct dictionary *dictionary, struct pool *pool, uint32_t stack);
