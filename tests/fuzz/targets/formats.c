/* The readers in bundle/formats. Each target keeps to its own formats, so that its corpus does too. */
#include "formats/folded.h"
#include "formats/go_trace/go_trace.h"
#include "formats/goroutine/goroutine_dump.h"
#include "formats/legacy/legacy.h"
#include "formats/log/log_file.h"
#include "formats/memleak.h"
#include "formats/metrics.h"
#include "formats/nettrace/nettrace.h"
#include "formats/perf/perf_data.h"
#include "formats/perf/perf_script.h"
#include "formats/pprof/pprof.h"
#include "formats/records.h"
#include "fuzz.h"
#include "model/rewrite.h"

/* Follows every id that a reader left in a profile. */
static void use_profile(struct profile *profile) {
    fuzz_require(profile->values.count == profile->samples.count * profile->types.count);
    fuzz_require(profile->default_type < profile->types.count);
    fuzz_accepted(rewrite_prune(profile));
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
    evidence_absorb(&all, &found, 1);
    evidence_finish(&all);
    vec_each(profile, &all.profiles)
        use_profile(*profile);
    evidence_free(&found);
    evidence_free(&all);
}

#define READER(name) \
    static void read_##name(struct bytes input) { \
        read_as(&name##_format, input); \
    }

READER(pprof)
READER(perf_data)
READER(perf_script)
READER(log_file)
READER(goroutine_dump)
READER(prometheus)
READER(memleak)
READER(folded)
READER(go_trace)
READER(nettrace)

static void read_json(struct bytes input) {
    read_as(&go_metrics_format, input);
    read_as(&expvar_format, input);
    read_as(&records_format, input);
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
    {"pprof", "bundle/formats/pprof/*.c", read_pprof},
    {"perf-data", "bundle/formats/perf/perf_{data,events,file,record,tasks}.c", read_perf_data},
    {"perf-script", "bundle/formats/perf/perf_{script,line}.c", read_perf_script},
    {"log", "bundle/formats/log/*.c bundle/model/{log,log_pattern,fold}.c", read_log_file},
    {"goroutine-dump", "bundle/formats/goroutine/*.c", read_goroutine_dump},
    {"prometheus", "bundle/formats/prometheus.c", read_prometheus},
    {"json", "bundle/formats/{json_values,go_metrics,expvar,records}.c", read_json},
    {"legacy", "bundle/formats/{legacy/*,profile_text}.c", read_legacy},
    {"memleak", "bundle/formats/memleak.c", read_memleak},
    {"folded", "bundle/formats/folded.c", read_folded},
    {"go-trace", "bundle/formats/go_trace/*.c", read_go_trace},
    {"nettrace", "bundle/formats/nettrace/*.c", read_nettrace},
    {0},
};
