/* What a process runs on. system.h has the questions for other runtimes, which need no probe. */
#pragma once

#include "sources/system/blocking_call.h"

/* About /proc/PID/exe. The answer's length is 1 for a Go program. */
blocking_call_function runtime_detect_go;
