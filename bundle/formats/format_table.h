/* The readers of all file formats, and the table that picks one for a file.
 *
 * As in libarchive, each format looks at the first bytes of the file and bids, and the highest bidder reads it. File
 * names play no part. A reader decodes straight into the model (profiles, series, log, events, records).
 *
 *     common/        `struct format`, the sink that readers write to, and shared helpers
 *     pprof/         pprof's protobuf, which is also written
 *     legacy/        gperftools, jemalloc, and Go's `debug=1` profiles
 *     text_profile/  folded stacks, and memleak reports
 *     json_profile/  V8's .cpuprofile, and speedscope
 *     perf/          perf.data, and the output of `perf script`
 *     go_trace/      Go execution traces
 *     nettrace/      .NET EventPipe traces
 *     metrics/       Prometheus text, go-metrics and expvar
 *     record/        any other JSON, Kubernetes YAML, and Consul's table of Raft peers
 *     text/          any other text. It passes each line to log/, and to the parsers in goroutine/, java/ and crash/
 *
 * To add a format, define a `struct format` (common/format.h) and list it in format_table.c. */
#pragma once

#include "formats/common/format.h"

/* The format that bids highest on the first bytes of a file, or NULL. */
const struct format *format_detect(struct bytes head);

/* Reads `in`, which must already be decompressed, and sets `*format` to its format. If no format recognizes it,
 * `*format` is NULL and `sink->note` describes the file. Readers see text as UTF-8, with no byte-order mark and with
 * LF line ends. */
struct error *format_read(struct stream *in, struct sink *sink, const struct format **format) MUST_USE;
