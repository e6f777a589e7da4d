/* An ELF file as it would lie in memory: its segments and sections, by the addresses that the linker gave them. */
#pragma once

#include <gelf.h>

#include "base/bytes.h"

/* The first section of that name, and its address. It is empty if there is none. */
struct bytes elf_image_section(Elf *elf, const char *name, uint64_t *address);

/* The file's bytes from `address` to the end of its segment. They are empty if the file holds none. */
struct bytes elf_image_bytes_at(Elf *elf, uint64_t address);

/* Whether an executable segment holds the address. */
bool elf_image_is_code(Elf *elf, uint64_t address);

/* The address of the code at an offset in the file. */
bool elf_image_offset_to_address(Elf *elf, uint64_t offset, uint64_t *address);
