/* The text formats that give series, records and logs, each as format_read finds it. */
#include "support/test.h"

#include "base/buffer.h"
#include "base/timestamp.h"
#include "formats/format_table.h"

#define TEN_O_CLOCK (INT64_C(1772359200) * SECOND)

/* Returns the format, everything that it produced and its error or note, one on each line. The caller frees it. */
static char *account_of(struct bytes content) {
    AUTO(pool) pool = pool_new();
    AUTO(stream) in = stream_from_bytes(content);
    struct evidence evidence = {0};
    struct sink sink = {.pool = pool, .file = "top/name.json", .evidence = &evidence};
    const struct format *format = NULL;
    AUTO(error) err = format_read(in, &sink, &format);
    evidence_finish(&evidence);
    AUTO_BUFFER out = {0};
    buffer_printf(&out, "%s\n", format ? format->name : "unknown");
    vec_each(series, &evidence.series.all) {
        buffer_printf(&out, "%c %s", "GCW"[series->type], pool_string(pool, series->name));
        struct labels labels = pool_labels(pool, series->labels);
        for (size_t i = 0; i < labels.count; i++)
            buffer_printf(&out, ",%s=%s", pool_string(pool, labels.items[i].key),
                          pool_string(pool, labels.items[i].text));
        if (series->window)
            buffer_printf(&out, "/%gs", timestamp_seconds(series->window));
        vec_each(point, &series->points) {
            buffer_printf(&out, " %g", point->value);
            if (point->time)
                buffer_printf(&out, "@%g", timestamp_seconds(point->time) - timestamp_seconds(TEN_O_CLOCK));
        }
        buffer_add_byte(&out, '\n');
    }
    vec_each(record, &evidence.records) {
        AUTO_FREE char *text = cJSON_PrintUnformatted(record->document);
        buffer_printf(&out, "%s%s %s\n", record->name, record->time ? "@" : "", text);
    }
    vec_each(template, &evidence.log.templates)
        buffer_printf(&out, "%s%s %s\n", log_level_name(template->level), template->first ? "@" : "", template->text);
    vec_each(profile, &evidence.profiles)
        buffer_printf(&out, "%s%s\n", profile_kind_name((*profile)->kind), (*profile)->time ? "@" : "");
    if (err)
        buffer_add_text(&out, error_message(err));
    else if (sink.note)
        buffer_add_text(&out, sink.note);
    evidence_free(&evidence);
    return buffer_take(&out);
}

/* Also reads every prefix of the input, and copies with one byte changed, so that the sanitizers check them. */
static void check(const char *content, const char *expected) {
    AUTO_FREE char *account = account_of(bytes_of(content));
    assert_string_equal(account, expected);
    uint64_t seed = 1;
    for (size_t i = 0; content[i]; i++) {
        AUTO_FREE char *start = xmalloc(i);
        memcpy(start, content, i);
        free(account_of((struct bytes){start, i}));
        AUTO_FREE char *changed = xstrdup(content);
        changed[i] = "\"\\{}[]=,: \n9\xff"[test_random(&seed) % 14];
        free(account_of((struct bytes){changed, strlen(content)}));
    }
}

static void prometheus_types_say_what_only_rises(void **state) {
    check(
        "# TYPE a counter\na_total{z=\"q\\\"}\",b=\"\",} 1 1772359201500\n"
        "# TYPE h histogram\nh_bucket{le=\"+Inf\"} 2 1772359202.25 # {id=\"1\"} 3\nh_sum 1e3\n"
        "# TYPE s summary\ns{quantile=\"0.5\"} NaN\ns_count 0\n{\"a.b\",c=\"d\"} -4\n# EOF\n",
        "Prometheus text\nC a_total,z=q\"} 1@1.5\nC h_bucket,le=+Inf 2@2.25\nC h_sum 1000\nC s_count 0\nG a.b,c=d -4\n"
        "values left out as NaN or infinite: 1");
}

static void a_bad_prometheus_line_costs_only_itself(void **state) {
    check("# TYPE a gauge\na 1,5\nb 2\n",
          "Prometheus text\nG b 2\nline 2 is not a Prometheus sample, and was left out");
    check("go_goroutines 12\n", "Prometheus text\nG go_goroutines 12\n");
}

#define WINDOW(second, lists) "{\"Timestamp\":\"2026-03-01 10:00:" second " +0000 UTC\"," lists "}"
#define COUNTER(sum, rate) "\"Counters\":[{\"Name\":\"c.rpc\",\"Count\":1,\"Sum\":" sum ",\"Rate\":" rate "}]"

static void go_metrics_windows_count_once_and_are_not_cumulative(void **state) {
    const char *expected = "go-metrics JSON\nW c.rpc/5s 30@0 10@5\n";
    check(WINDOW("00", COUNTER("30", "6")) "\n" WINDOW("00", COUNTER("30", "6")) WINDOW("05", COUNTER("10", "2")),
          expected);
    check("[\n " WINDOW("05", COUNTER("10", "2")) ",\n " WINDOW("00", COUNTER("30", "6")) "\n]\n", expected);
}

static void go_metrics_keys_may_come_in_any_order(void **state) {
    check("{\"Samples\":[],\"Points\":[]," COUNTER("30", "3") "}", "go-metrics JSON\nW c.rpc/10s 30\n");
}

static void gauges_lose_the_host_name_and_samples_give_four_series(void **state) {
    check(WINDOW("00", "\"Gauges\":[{\"Name\":\"c.a.example.com.raft.peers\",\"Value\":3,\"Labels\":{\"dc\":\"x\"}},"
                       "{\"Name\":\"c.a.example.com.runtime.num_goroutines\",\"Value\":9}],"
                       "\"Samples\":[{\"Name\":\"c.t\",\"Count\":2,\"Sum\":6,\"Mean\":3,\"Max\":5}]"),
          "go-metrics JSON\nG c.raft.peers,dc=x 3@0\nG c.runtime.num_goroutines 9@0\n"
          "W c.t.count/10s 2@0\nW c.t.sum/10s 6@0\nG c.t.mean 3@0\nG c.t.max 5@0\n");
}

static void a_broken_window_costs_only_itself(void **state) {
    check("[" WINDOW("00", COUNTER("30", "3")) ",{\"Timestamp\":",
          "go-metrics JSON\nW c.rpc/10s 30@0\nthe JSON is cut off, and its last value is lost");
    check("{\"Gauges\":[{\"Na\n{\"Gauges\":[{\"Value\":1\n" WINDOW("10", COUNTER("30", "3")),
          "go-metrics JSON\nW c.rpc/10s 30@10\nit is not valid JSON at byte 14, and that value is lost");
}

static void expvar_gives_its_numbers_and_its_record(void **state) {
    check("{\n\"cmdline\": [\"a\"],\n\"memstats\": {\"Alloc\":5,\"NumGC\":2,\"PauseNs\":[1]}\n}\n",
          "expvar JSON\nG memstats.Alloc 5\nC memstats.NumGC 2\n"
          "name {\"cmdline\":[\"a\"],\"memstats\":{\"Alloc\":5,\"NumGC\":2,\"PauseNs\":[1]}}\n");
}

static void timed_polls_are_a_record_each_and_other_lists_are_one(void **state) {
    check("[{\"timestamp\":\"2026-03-01T10:00:05Z\"},{\"time\":\"2026-03-01T10:00:00Z\"}]",
          "JSON\nname@ {\"time\":\"2026-03-01T10:00:00Z\"}\nname@ {\"timestamp\":\"2026-03-01T10:00:05Z\"}\n");
    check("[{\"a\":\"]\"}]", "JSON\nname [{\"a\":\"]\"}]\n");
    check("{\"a\":1}\n{\"a\":2}\n", "JSON\nname [{\"a\":1},{\"a\":2}]\n");
    check("[1, true]", "JSON\nname [1,true]\n");
    check("\"10.0.0.1:4647\"", "JSON\nname \"10.0.0.1:4647\"\n");
}

static void a_saved_refusal_is_no_record(void **state) {
    check("{\"errors\":[\"permission denied\"]}", "JSON\nit holds only the error \"permission denied\"");
    check("null\n", "JSON\nit holds only null, which a failed capture leaves");
    check("404 page\x1b not\nfound\n", "unknown\nit holds only the text \"404 page\\x1b not found\"");
    check("<html><title>502 Bad Gateway</title></html>",
          "unknown\nit is a web page with the title \"502 Bad Gateway\"");
}

static void a_log_with_a_panic_gives_a_fatal_line_and_a_dump(void **state) {
    check("==> Starting\n2026-03-01T10:00:00Z [INFO] up\n2026-03-01T10:00:01Z [INFO] up\npanic: boom\n\n"
          "goroutine 1 [running]:\nmain.f()\n\t/a.go:1 +0x1\nmain.g()\n\t/a.go:2 +0x1\nmain.main()\n\t/a.go:3 +0x1\n",
          "log\ninfo@ up\nfatal@ panic: boom\nunknown ==> Starting\ngoroutine@\n");
    check("fatal error: out of memory\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:1 +0x1\n",
          "log\nfatal fatal error: out of memory\ngoroutine\n");
}

static void json_lines_with_a_message_are_a_log(void **state) {
    check("{\"time\":\"2026-03-01T10:00:00Z\",\"level\":\"INFO\",\"msg\":\"up\",\"n\":1.5}\n", "log\ninfo@ up n=<*>\n");
    check("[{\"time\":\"2026-03-01T10:00:00Z\",\"level\":\"INFO\",\"msg\":\"up\"}]", "log\ninfo@ up\n");
    check("{\n  \"ts\": 1772359200,\n  \"level\": \"warn\",\n  \"msg\": \"up\"\n}\n{\n",
          "log\nwarn@ up\nthe JSON is cut off, and its last value is lost");
    check("10.0.0.1 - - [01/Mar/2026:10:00:00 +0000] \"GET /a HTTP/1.1\" 200 5\n", "log\nunknown@ <*> <*> <*> <*>\n");
}

static void prose_and_tables_are_no_log(void **state) {
    const char *texts[] = {
        "Dear support,\nit broke at\n2026-03-01 10:00:00 or so.\nPlease help.\nThanks\n",
        "time,value\n2026-03-01T10:00:00Z,1\n2026-03-01T10:00:05Z,2\n",
        "Error: connection refused\n",
        "#!/bin/sh\ncat <<END\nWARNING: this has moved\nWARNING: see the manual\n",
        "Node  ID  Address  State\nnode-1  a  10.0.0.1:8300  leader\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_FREE char *account = account_of(bytes_of(texts[i]));
        assert_contains(account, "unknown\nit holds only the text");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prometheus_types_say_what_only_rises),
        cmocka_unit_test(a_bad_prometheus_line_costs_only_itself),
        cmocka_unit_test(go_metrics_windows_count_once_and_are_not_cumulative),
        cmocka_unit_test(go_metrics_keys_may_come_in_any_order),
        cmocka_unit_test(gauges_lose_the_host_name_and_samples_give_four_series),
        cmocka_unit_test(a_broken_window_costs_only_itself),
        cmocka_unit_test(expvar_gives_its_numbers_and_its_record),
        cmocka_unit_test(timed_polls_are_a_record_each_and_other_lists_are_one),
        cmocka_unit_test(a_saved_refusal_is_no_record),
        cmocka_unit_test(a_log_with_a_panic_gives_a_fatal_line_and_a_dump),
        cmocka_unit_test(json_lines_with_a_message_are_a_log),
        cmocka_unit_test(prose_and_tables_are_no_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
