/* Java thread dumps, as jstack, `jcmd Thread.print`, `kill -3` and ThreadMXBean write them, alone or inside a log.
 * Each becomes a snapshot of threads that lists which locks each holds and waits for. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser java_dump_parser;
