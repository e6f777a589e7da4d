/* Addresses to places through the line table that the Go runtime itself uses, which stripping leaves in.
 * It reads little-endian binaries from Go 1.2 on, and inlined calls from Go 1.16 on. */
#pragma once

#include "symbols/elf_image.h"
#include "symbols/source_location.h"

struct go_pclntab;

/* NULL if the file has none. `elf` is borrowed, and the caller frees the table with free. */
struct go_pclntab *go_pclntab_new(Elf *elf);

bool go_pclntab_has_inlining(const struct go_pclntab *table);

/* Appends the address's places, or nothing. */
void go_pclntab_find(const struct go_pclntab *table, uint64_t address, source_locations *places);

/* How many bytes the function at the address has put on the stack there; negative if that is unknown. */
int32_t go_pclntab_frame_size(const struct go_pclntab *table, uint64_t address);
