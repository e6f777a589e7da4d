/* The reports of `memleak`, from BCC or libbpf-tools. Each report becomes a heap snapshot:
 *
 *     [10:00:05] Top 10 stacks with outstanding allocations:
 *         4096 bytes in 2 allocations from stack
 *             add_item+0x1f [shop]
 *
 * A report has a time of day but no date, so the date comes from the file's mtime. */
#pragma once

#include "formats/common/format.h"

extern const struct format memleak_format;
