/* Steps from a frame to its caller, by DWARF call frame information (CFI) or by the frame pointer.
 *
 * For each address, CFI has a rule that computes the canonical frame address (CFA), which is the caller's stack
 * pointer, and rules that say where the caller's registers were saved. libdw parses those into DWARF expressions,
 * and this file evaluates them. Without CFI, the frame pointer is assumed to point at a frame record: the caller's
 * frame pointer, and then the return address.
 *
 * It reads only a copy of the stack, which is untrusted. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/cpu_arch.h"

enum { UNWIND_REGISTERS = 32 };

/* A thread's registers in one of its frames. */
struct unwind_state {
    const struct cpu_arch *arch;
    uint64_t pc;
    bool in_call;                /* `pc` is a return address */
    bool stack_pointer_is_guess; /* on arm64, after a step by the frame pointer */
    uint64_t registers[UNWIND_REGISTERS];
    uint64_t known;     /* a bit for each register */
    struct bytes stack; /* borrowed */
    uint64_t stack_address;
};

/* The state in the innermost frame. `stack` is a copy of the thread's memory from `stack_pointer` up. */
struct unwind_state unwind_start(const struct cpu_arch *arch, uint64_t pc, uint64_t stack_pointer, struct bytes stack);

void unwind_set(struct unwind_state *state, unsigned number, uint64_t value);
/* False if the register is unknown, or the address is outside the stack copy. */
bool unwind_get(const struct unwind_state *state, uint64_t number, uint64_t *value);
bool unwind_read(const struct unwind_state *state, uint64_t address, uint64_t *word);

enum unwind_outcome { UNWIND_STEPPED, UNWIND_ROOT, UNWIND_STUCK };

/* How to unwind from an address. Without `frame` or `frameless`, the frame pointer is used. */
struct unwind_rules {
    Dwarf_Frame *frame;  /* its CFI, from malloc; or NULL */
    bool frameless;      /* nothing has been pushed since the call */
    uint32_t frame_size; /* the bytes pushed since the call, if Go's pclntab says; else 0 */
};

/* Moves `state` to the caller. After UNWIND_STUCK, it still describes the same frame. */
enum unwind_outcome unwind_step(struct unwind_state *state, struct unwind_rules rules);

/* On arm64, gives the link register of the innermost frame, unless the frame record holds the same address. If the
 * function has made no call, that is its return address, which a step by the frame pointer would skip. */
bool unwind_unsaved_link_register(const struct unwind_state *state, uint64_t *address);

/* Whether the frame that `rules` describe keeps a frame pointer. */
bool unwind_has_frame_pointer(const struct unwind_state *state, struct unwind_rules rules);
