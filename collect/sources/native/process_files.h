/* Opens the binaries and the JIT map of a process on this machine, even if it is in a container or they were
 * deleted. */
#pragma once

#include "symbols/modules.h"

/* It also installs a handler for SIGBUS. */
struct module_finder process_files_finder(struct pool *pool);

/* Copies up to `size` bytes of a process's memory, and returns how many it got. */
size_t process_files_read_memory(pid_t pid, uint64_t address, void *into, size_t size);
