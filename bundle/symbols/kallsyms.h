/* The kernel's symbols, from /proc/kallsyms. */
#pragma once

#include "io/stream.h"

struct kallsyms;

/* Reads the running kernel's symbols. The list is empty if their addresses are hidden from us. */
struct kallsyms *kallsyms_read(void);

void kallsyms_free(struct kallsyms *list);
DEFINE_AUTO(kallsyms, kallsyms_free)

/* The function that contains the address, or NULL. `list` may be NULL. */
const char *kallsyms_find(const struct kallsyms *list, uint64_t address);

/* The address of _text, or 0 if addresses are hidden. */
uint64_t kallsyms_kernel_start(const struct kallsyms *list);
