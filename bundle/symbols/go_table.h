/* Addresses to places through the line table that the Go runtime itself uses, which stripping leaves in.
 * It reads little-endian binaries from Go 1.2 on, and inlined calls from Go 1.16 on. */
#pragma once

#include "symbols/image.h"
#include "symbols/place.h"

struct go_table;

/* NULL if the file has none. `elf` is borrowed, and the caller frees the table with free. */
struct go_table *go_table_new(Elf *elf);

bool go_table_knows_inlining(const struct go_table *table);

/* Appends the address's places, or nothing. */
void go_table_find(const struct go_table *table, uint64_t address, place_list *places);

/* How many bytes the function at the address has put on the stack there; negative if that is unknown. */
int32_t go_table_frame_size(const struct go_table *table, uint64_t address);
