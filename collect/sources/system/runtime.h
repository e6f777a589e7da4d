/* What a process runs on, as far as /proc tells. */
#pragma once

#include <stdbool.h>

#include "sources/system/probe.h"

/* About /proc/PID/exe. The answer's length is 1 for a Go program. */
probe_question runtime_ask_if_go;

bool runtime_is_dotnet(pid_t pid);
