/* A process's address space: turns a thread's registers and stack, or a list of addresses, into named frames.
 * A word that does not point into mapped code ends the stack, so no other memory of the process gets into a frame. */
#pragma once

#include "symbols/modules.h"

typedef VEC(uint64_t) address_list;

struct address_space;

/* `modules` is borrowed. */
struct address_space *address_space_new(struct modules *modules, pid_t pid);

/* What a child has after fork. */
struct address_space *address_space_copy(const struct address_space *parent, pid_t pid);

void address_space_free(struct address_space *space);
DEFINE_AUTO(address_space, address_space_free)

/* It replaces what was mapped there. */
void address_space_map(struct address_space *space, struct code_region region);
size_t address_space_region_count(const struct address_space *space);

/* Appends the thread's frames, leaf first, and says whether they reach the root. `chain` may be NULL: it is the same
 * stack by frame pointers, from the thread's pc on, and takes over where the copy of the stack ends. */
bool address_space_unwind(struct address_space *space, struct unwind_state state, const address_list *chain,
                          frame_list *out);

/* Appends the frames for return addresses, as backtrace(3) gives them. With `from_pc`, the first is an instruction's
 * own address. False if it ended at one that is not in mapped code. */
bool address_space_symbolize(struct address_space *space, const uint64_t *addresses, size_t count, bool from_pc,
                             frame_list *out);
