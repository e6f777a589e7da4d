/* perf's own recording. It is unwound and named with those of its binaries that are at hand. */
#pragma once

#include "formats/common/format.h"

extern const struct format perf_data_format;
