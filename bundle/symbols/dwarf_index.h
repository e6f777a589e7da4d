/* Addresses to places through DWARF. A compilation unit's functions are indexed when it is first asked about. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/source_location.h"

struct dwarf_index;

/* `dwarf` is borrowed. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf);
void dwarf_index_free(struct dwarf_index *table);

/* Appends the address's places, or nothing. Code with lines and no description gives one with no function. */
void dwarf_index_find(struct dwarf_index *table, uint64_t address, source_locations *places);
