/* One step from a frame to its caller, by the call frame information that libdw has read, or by the frame pointer.
 * It reads only a copy of the stack, which may hold anything. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/cpu_arch.h"

enum { UNWIND_REGISTERS = 32 };

/* A thread, in one of its frames. */
struct unwind_state {
    const struct cpu_arch *arch;
    uint64_t pc;
    bool in_call; /* `pc` is a return address */
    uint64_t registers[UNWIND_REGISTERS];
    uint64_t known;     /* a bit for each register */
    struct bytes stack; /* borrowed */
    uint64_t stack_address;
};

/* A thread in its innermost frame. `stack` is a copy of its memory from `stack_pointer` up. */
struct unwind_state unwind_start(const struct cpu_arch *processor, uint64_t pc, uint64_t stack_pointer,
                                 struct bytes stack);

void unwind_set(struct unwind_state *state, unsigned number, uint64_t value);
bool unwind_get(const struct unwind_state *state, uint64_t number, uint64_t *value);
bool unwind_read(const struct unwind_state *state, uint64_t address, uint64_t *word);

enum unwind_outcome { UNWIND_STEPPED, UNWIND_ROOT, UNWIND_STUCK };

/* How to get from an address to its caller. With neither, it is by the frame pointer. */
struct unwind_rules {
    Dwarf_Frame *frame;  /* from malloc */
    bool frameless;      /* nothing has been pushed since the call */
    uint32_t frame_size; /* what has been, where Go's table says so; else 0 */
};

/* Moves `state` to the caller. If it is stuck, `state` stays as it was. */
enum unwind_outcome unwind_step(struct unwind_state *state, struct unwind_rules rules);

/* Whether the frame that `rules` describe keeps a frame pointer. */
bool unwind_has_frame_pointer(const struct unwind_state *state, struct unwind_rules rules);
