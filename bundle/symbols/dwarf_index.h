/* Finds the source locations of an address through DWARF. A compilation unit's functions are indexed on its first
 * lookup. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/source_location.h"

struct dwarf_index;

/* `dwarf` is borrowed. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf);
void dwarf_index_free(struct dwarf_index *index);

/* Appends the address's locations, innermost first, or nothing. Code that has line information but no subprogram
 * entry gives one location without a function. */
void dwarf_index_find(struct dwarf_index *index, uint64_t address, source_locations *locations);
