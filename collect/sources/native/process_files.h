/* Finds the files of a process that runs on this machine, also where it has a root of its own or they are deleted. */
#pragma once

#include "symbols/modules.h"

struct module_finder process_files_finder(struct pool *pool);
