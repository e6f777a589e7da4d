/* What a process runs on. system.h has the questions for other runtimes, which need no probe. */
#pragma once

#include "sources/system/probe.h"

/* About /proc/PID/exe. The answer's length is 1 for a Go program. */
probe_question runtime_ask_if_go;
