/* Finds the source locations of an address through Go's pclntab. The runtime needs that table, so a stripped binary
 * still has it. This reads little-endian binaries from Go 1.2 on, and inlined calls from Go 1.16 on. */
#pragma once

#include "symbols/elf_image.h"
#include "symbols/source_location.h"

struct go_pclntab;

/* Returns NULL if the file has none. `elf` is borrowed. The caller frees the result with free. */
struct go_pclntab *go_pclntab_new(Elf *elf);

bool go_pclntab_has_inlining(const struct go_pclntab *table);

/* Appends the address's locations, innermost first, or nothing. */
void go_pclntab_find(const struct go_pclntab *table, uint64_t address, source_locations *locations);

/* How many bytes the function has pushed on the stack at that address. Negative if that is unknown. */
int32_t go_pclntab_frame_size(const struct go_pclntab *table, uint64_t address);
