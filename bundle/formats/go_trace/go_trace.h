/* Go execution traces. A decoder for each family of formats (generations.c and events.c from Go 1.22 on, old_format.c
 * before) puts the events in order through `lanes` and tells the `scheduler`, which books where time went. */
#pragma once

#include "formats/format.h"

extern const struct format go_trace_format;
