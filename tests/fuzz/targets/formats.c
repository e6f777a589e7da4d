/* The readers in bundle/formats. Each target uses only its own formats, which keeps its corpus on those. */
#include <inttypes.h>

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
#include "fuzz.h"
#include "model/stack_rewrite.h"
#include "views/profile/call_stats.h"

/* Follows every id that a reader left in a profile. */
static void use_profile(struct profile *profile) {
    fuzz_require(profile->values.count == profile->samples.count * profile->types.count);
    fuzz_require(profile->default_type < profile->types.count);
    fuzz_accepted(stack_rewrite_prune(profile));
    profile_compact(profile);
    profile_total(profile, profile->default_type);
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        for (size_t i = 0; i < stack.depth; i++)
            fuzz_require(pool_function(profile->pool, pool_frame(profile->pool, stack.frames[i])->function));
    }
}

static void read_as(const struct format *format, struct bytes input) {
    if (!input.length || format->bid(bytes_prefix(input, FORMAT_HEAD_BYTES)) == BID_NO)
        return;
    AUTO(pool) pool = pool_new();
    AUTO(stream) in = stream_from_bytes(input);
    struct evidence found = {0}, all = {0};
    struct sink sink = {.pool = pool, .file = "top/file.json", .evidence = &found};
    fuzz_accepted(format->read(in, &sink));
    evidence_merge(&all, &found, 1);
    evidence_finish(&all);
    vec_each(profile, &all.profiles)
        use_profile(*profile);
    vec_each(event, &all.events)
        fuzz_require(event->message && event->pattern && event->count && event->stack < pool_stack_count(pool));
    evidence_free(&found);
    evidence_free(&all);
}

#define READER(name) \
    static void read_##name(struct bytes input) { \
        read_as(&name##_format, input); \
    }

READER(perf_data)
READER(perf_script)
READER(text)
READER(kubernetes_yaml)
READER(raft_peers)
READER(prometheus)
READER(memleak)
READER(folded)
READER(go_trace)
READER(nettrace)

/* The total of a file's only profile, with the sums of its functions. Empty if it was refused. */
static void add_sums(struct bytes input, bool totals_do, struct buffer *sums) {
    AUTO(pool) pool = pool_new();
    AUTO(stream) in = stream_from_bytes(input);
    struct evidence found = {0};
    fuzz_accepted(pprof_format.read(in, &(struct sink){.pool = pool, .evidence = &found, .totals_only = totals_do}));
    vec_each(profile, &found.profiles) {
        AUTO(call_stats) calls = call_stats_new(*profile, (*profile)->default_type, BY_FUNCTION);
        call_stats_sort(calls, ORDER_NAME);
        buffer_printf(sums, "%d %" PRId64, (*profile)->kind, profile_total(*profile, (*profile)->default_type));
        vec_each(node, &calls->nodes)
            buffer_printf(sums, " %" PRId64 " %" PRId64, (*node)->flat, (*node)->cum);
    }
    evidence_free(&found);
}

static void read_pprof(struct bytes input) {
    read_as(&pprof_format, input);
    if (input.length % 4)
        return;
    AUTO_BUFFER of_stacks = {0}, of_totals = {0};
    add_sums(input, false, &of_stacks);
    add_sums(input, true, &of_totals);
    fuzz_require(bytes_equal(buffer_bytes(&of_stacks), buffer_bytes(&of_totals)));
}

static void read_json(struct bytes input) {
    read_as(&go_metrics_format, input);
    read_as(&expvar_format, input);
    read_as(&json_record_format, input);
}

static void read_json_profile(struct bytes input) {
    read_as(&cpuprofile_format, input);
    read_as(&speedscope_format, input);
}

static void read_legacy(struct bytes input) {
    static const struct format *const formats[] = {
        &legacy_cpu_format,   &legacy_heap_format, &legacy_jemalloc_format, &legacy_contention_format,
        &legacy_count_format, &legacy_java_format, &legacy_thread_format,
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        read_as(formats[i], input);
}

const struct fuzz_target format_targets[] = {
    {"pprof", "bundle/formats/pprof/pprof_{read,samples}.c bundle/model/function_totals.c", read_pprof},
    {"perf-data", "bundle/formats/perf/perf_{data,totals,file,record,tasks}.c", read_perf_data},
    {"perf-script", "bundle/formats/perf/perf_{script,line}.c", read_perf_script},
    {"log", "bundle/formats/log/*.c bundle/model/{log,log_pattern,pattern_counts}.c", read_text},
    {"goroutine-dump", "bundle/formats/goroutine/*.c", read_text},
    {"java-dump", "bundle/formats/java/*.c", read_text},
    {"envelope", "bundle/formats/text/*.c", read_text},
    {"crash", "bundle/formats/crash/*.c", read_text},
    {"prometheus", "bundle/formats/metrics/prometheus.c", read_prometheus},
    {"kubernetes-yaml", "bundle/formats/record/{kubernetes,kubernetes_yaml}.c", read_kubernetes_yaml},
    {"raft-peers", "bundle/formats/record/raft_peers.c", read_raft_peers},
    {"json", "bundle/formats/{common/json_stream,metrics/go_metrics,metrics/expvar,record/json_record}.c", read_json},
    {"json-profile", "bundle/formats/json_profile/*.c bundle/model/script_function.c", read_json_profile},
    {"legacy", "bundle/formats/{legacy/*,common/profile_text}.c", read_legacy},
    {"memleak", "bundle/formats/text_profile/memleak.c", read_memleak},
    {"folded", "bundle/formats/text_profile/folded.c", read_folded},
    {"go-trace", "bundle/formats/go_trace/*.c", read_go_trace},
    {"nettrace", "bundle/formats/nettrace/*.c", read_nettrace},
    {0},
};
