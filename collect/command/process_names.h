/* --name: finds local processes by their program's name. */
#pragma once

#include "base/error.h"
#include "base/string_list.h"

/* Adds the pid of each process that has one of `names`, unless its parent has that name too: --pid takes a process's
 * children with it. A name that no process has is an error. */
struct error *process_names_to_pids(struct arena *arena, struct string_list names, struct string_list *pids) MUST_USE;
