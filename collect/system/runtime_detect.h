/* Detects the language runtime of a process, without sending it anything. */
#pragma once

#include <stdbool.h>

#include "system/blocking_call.h"

/* Takes the path /proc/PID/exe. The result's length is 1 for a Go program, and else 0. */
blocking_call_function runtime_detect_go;

bool runtime_detect_dotnet(pid_t pid);
bool runtime_detect_jvm(pid_t pid); /* HotSpot */

/* Returns "Python", "Node" or NULL. `task_name` is used if the program's path cannot be read. */
const char *runtime_detect_interpreter(pid_t pid, const char *task_name);

/* Whether any of its threads has a name with that prefix. The kernel keeps 15 bytes of a name. */
bool runtime_detect_thread(pid_t pid, const char *prefix);
