/* perf.data, as `perf record` writes it: a header, a description of each event, and the kernel's records (samples,
 * mmaps, forks). Stacks are unwound and symbolized here, with whichever of the recorded binaries can be found.
 *
 *     perf_file.h      the file's layout; sorts the records by time
 *     perf_record.h    parses one record. The collector uses it for live ring buffers too
 *     perf_tasks.h     tracks processes and their mappings, and turns a sample into a stack. Also used by the collector
 *     perf_totals.h    sums the samples into a profile
 *
 * perf_script.h reads perf's text output, with perf_line.h and the same perf_totals.h. */
#pragma once

#include "formats/common/format.h"

extern const struct format perf_data_format;
