/* Go execution traces. A decoder for each family of formats (trace_v2.c and events.c from Go 1.22 on, trace_v1.c
 * before) puts the events in order through `lanes` and tells the `scheduler`, which books where time went. */
#pragma once

#include "formats/common/format.h"

extern const struct format go_trace_format;
