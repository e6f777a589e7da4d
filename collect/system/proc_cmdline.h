/* Reads command lines from /proc. The arguments of a process other than the target are never recorded, because they
 * can hold secrets in forms that redaction does not recognise. */
#pragma once

#include "parse/json.h"
#include "system/blocking_call.h"

/* Adds "command" to each of these objects, by its "pid". Adds "unresponsive" instead if the read blocks. */
void proc_cmdline_add(struct blocking_call_runner *runner, cJSON *const *rows, size_t count);

/* Reduces a row's "command" to the program's name and, for an interpreter, the script's name. It reads the row's
 * "name". */
void proc_cmdline_drop_arguments(cJSON *row);
