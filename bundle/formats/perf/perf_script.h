/* The output of `perf script`, as one profile. Each event has its own sample types, and the thread is in the labels
 * "thread", "tid" and "pid". */
#pragma once

#include "formats/common/format.h"

extern const struct format perf_script_format;
