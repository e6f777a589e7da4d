/* The kernel's symbols, from /proc/kallsyms. */
#pragma once

#include "io/stream.h"

struct kallsyms;

/* The running kernel's. It is empty where their addresses are hidden from us. */
struct kallsyms *kallsyms_read(void);

void kallsyms_free(struct kallsyms *list);
DEFINE_AUTO(kallsyms, kallsyms_free)

/* NULL if it has none. `list` may be NULL. */
const char *kallsyms_find(const struct kallsyms *list, uint64_t address);

/* Where the kernel's code starts; 0 where its addresses are hidden. */
uint64_t kallsyms_kernel_start(const struct kallsyms *list);
