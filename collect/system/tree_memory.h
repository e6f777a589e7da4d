/* The resident memory of several processes together, with each shared page counted once.
 *
 * Adding up RSS would count a page once for each worker that inherited it. The kernel's proportional set size (PSS)
 * divides a page among its users instead, so the sum is right, but reading it walks the process's page tables.
 * Where that is too slow or not allowed, the total is estimated from RSS. */
#pragma once

#include "system/blocking_call.h"
#include "system/procfs.h"

/* PSS is read only up to this total RSS. The kernel takes about 15 ms for each GiB. */
#define TREE_MEMORY_MAX_PSS_BYTES 0x1p32

/* Adds "rss_bytes", its three parts, "swap_bytes" and "virtual_bytes" to `object`.
 * It adds "memory_estimated" if PSS was needed and not read. */
void tree_memory_describe(cJSON *object, struct blocking_call_runner *runner, const procfs_tasks *tasks,
                          double max_pss_bytes);
