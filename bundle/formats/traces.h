/* Go execution traces. They are recognised, with their version, and give no evidence. */
#pragma once

#include "formats/format.h"

extern const struct format go_trace_format;
