/* Command lines from /proc. The arguments of a process other than the target are never recorded: they can hold
 * secrets in forms that no redaction knows. */
#pragma once

#include "parse/json.h"
#include "sources/system/blocking_call.h"

/* Adds "command" to each of these objects, by its "pid"; or "unresponsive", where reading it would have blocked. */
void command_line_add(struct blocking_call_runner *prober, cJSON *const *rows, size_t count);

/* Replaces a row's "command" with the program's name and, for an interpreter, the script's. It uses the row's "name".
 */
void command_line_drop_arguments(cJSON *row);
