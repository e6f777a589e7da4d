/* The output of `perf script`: a header line for each sample, and then its frames, leaf first.
 *
 *     shop 4711/4712 [001] 8123.456789: 250000 cpu-clock:
 *             4011d6 add_item+0x16 (/bin/shop)
 *
 * Which fields appear depends on `-F`. The file becomes one profile. Each event has its own sample types, and the
 * thread is in the labels "thread", "tid" and "pid". */
#pragma once

#include "formats/common/format.h"

extern const struct format perf_script_format;
