/* The reports of Go's race detector, from "WARNING: DATA RACE" to the next line of equals signs. Each becomes an event
 * with the stacks of both accesses. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser go_race_parser;
