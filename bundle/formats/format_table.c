#include "formats/format_table.h"

#include "formats/common/unknown_format.h"
#include "formats/go_trace/go_trace.h"
#include "formats/json_profile/json_profile.h"
#include "formats/legacy/legacy.h"
#include "formats/metrics/metrics.h"
#include "formats/nettrace/nettrace.h"
#include "formats/perf/perf_data.h"
#include "formats/perf/perf_script.h"
#include "formats/pprof/pprof.h"
#include "formats/record/json_record.h"
#include "formats/record/kubernetes_yaml.h"
#include "formats/record/raft_peers.h"
#include "formats/text/text.h"
#include "formats/text_profile/folded.h"
#include "formats/text_profile/memleak.h"
#include "io/encoding.h"

/* clang-format off */
static const struct format *const formats[] = {
    /* Of two equal bids, the earlier wins. */
    &pprof_format,
#ifndef CPROF_WITHOUT_ELF
    &perf_data_format,
#endif
    &cpuprofile_format,
    &speedscope_format,
    &kubernetes_yaml_format,
    &raft_peers_format,
    &text_format,
    &prometheus_format,
    &go_metrics_format,
    &expvar_format,
    &json_record_format,
    &legacy_cpu_format,
    &legacy_heap_format,
    &legacy_jemalloc_format,
    &legacy_contention_format,
    &legacy_count_format,
    &legacy_java_format,
    &legacy_thread_format,
    &perf_script_format,
    &memleak_format,
    &folded_format,
    &go_trace_format,
    &nettrace_format,
};
/* clang-format on */

const struct format *format_detect(struct bytes head) {
    const struct format *winner = NULL;
    int best = BID_NO;
    for (size_t i = 0; i < COUNT_OF(formats) && best < BID_CERTAIN; i++) {
        int bid = formats[i]->bid(head);
        if (bid > best) {
            best = bid;
            winner = formats[i];
        }
    }
    return winner;
}

struct error *format_read(struct stream *in, struct sink *sink, const struct format **format) {
    AUTO(text_input) input = encoding_open_text(in);
    in = input->stream;

    struct bytes head = format_peek_head(in);
    *format = head.length ? format_detect(head) : NULL;
    if (!*format) {
        sink->note = unknown_format_describe(pool_arena(sink->pool), head);
        return stream_error(in);
    }
    if (!(format_shapes(*format) & ~sink->skipped_shapes))
        return NULL;
    sink->format = *format;
    struct error *err = (*format)->read(in, sink);
    *format = sink->format;
    return err;
}
