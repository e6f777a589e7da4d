/* The kernel's symbols, from /proc/kallsyms. */
#pragma once

#include "base/stream.h"

struct name_list;

/* The running kernel's. It is empty where their addresses are hidden from us. */
struct name_list *name_list_read_kernel(void);

void name_list_free(struct name_list *list);
DEFINE_AUTO(name_list, name_list_free)

/* NULL if it has none. `list` may be NULL. */
const char *name_list_find(const struct name_list *list, uint64_t address);

/* Where the kernel's code starts; 0 where its addresses are hidden. */
uint64_t name_list_kernel_start(const struct name_list *list);
