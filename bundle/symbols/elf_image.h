/* Reads an ELF file's segments and sections by their link-time addresses. */
#pragma once

#include <gelf.h>

#include "base/bytes.h"

/* Returns the content of the first section with that name, and sets its address. It is empty if there is none. */
struct bytes elf_image_section(Elf *elf, const char *name, uint64_t *address);

/* The bytes from `address` to the end of its segment. They are empty if the file has no content for that address. */
struct bytes elf_image_bytes_at(Elf *elf, uint64_t address);

/* Whether the address is in an executable segment. */
bool elf_image_is_code(Elf *elf, uint64_t address);

/* Converts a file offset in an executable segment to its address. */
bool elf_image_offset_to_address(Elf *elf, uint64_t offset, uint64_t *address);
