/* A process's executable mappings. It turns a thread's registers and stack, or a list of addresses, into symbolized
 * frames. A word that does not point into mapped code ends the stack, so no other memory of the process can leak
 * into a frame. */
#pragma once

#include "symbols/modules.h"

typedef VEC(uint64_t) address_list;

struct address_space;

/* `modules` is borrowed. */
struct address_space *address_space_new(struct modules *modules, pid_t pid);

/* A copy for the child of a fork. */
struct address_space *address_space_copy(const struct address_space *parent, pid_t pid);

void address_space_free(struct address_space *space);
DEFINE_AUTO(address_space, address_space_free)

/* Adds a region, which replaces whatever it overlaps, as mmap does. */
void address_space_map(struct address_space *space, struct code_region region);
size_t address_space_region_count(const struct address_space *space);

/* Appends the thread's frames, leaf first. Returns whether they reach the root.
 * `chain` is optional: the kernel's frame-pointer call chain for the same sample, starting with the pc. It is used
 * for the frames beyond the end of the stack copy. */
bool address_space_unwind(struct address_space *space, struct unwind_state state, const address_list *chain,
                          frame_list *out);

/* Appends the frames for a list of return addresses, as backtrace(3) gives them. With `from_pc`, the first is a pc
 * and not a return address. Returns false if it stopped at an address outside mapped code. */
bool address_space_symbolize(struct address_space *space, const uint64_t *addresses, size_t count, bool from_pc,
                             frame_list *out);
