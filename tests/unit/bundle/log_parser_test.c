#include "support/test.h"

#include "base/timestamp.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_json.h"
#include "formats/log/log_parser.h"

#define TEN_O_CLOCK (INT64_C(1772359200) * SECOND)

static void every_form_of_line_gives_its_time_level_and_message(void **state) {
    static const struct {
        const char *text, *level, *message;
    } cases[] = {
        {"2026-03-01T10:00:00.000Z [WARN]  agent: slow: peer=a", "warn", "agent: slow: peer=a"},
        {"    2026/03/01 10:00:00 [ERR] agent: slow", "error", "agent: slow"},
        {"2026/03/01 10:00:00 listening", "unknown", "listening"},
        {"2026/03/01 10:00:00 INFO ready port=1", "info", "ready port=1"},
        {"2026-03-01 10:00:00.000000 W | etcdserver: slow", "warn", "etcdserver: slow"},
        {"2026-03-01T11:00:00.000+0100\twarn\ta.go:1\tslow\t{\"took\": \"1s\"}", "warn", "a.go:1\tslow took=1s"},
        {"[2026-03-01 10:00:00] [error] slow", "error", "slow"},
        {"ERROR 2026-03-01T10:00:00Z slow", "error", "slow"},
        {"2026-03-01T10:00:00Z \x1b[33mWRN\x1b[0m slow", "warn", "slow"},
        {"2026-03-01T10:00:00Z\u00a0[INFO]\u00a0 up", "info", "up"},
        {"E0301 10:00:00.000000     812 a.go:1] slow", "error", "a.go:1] slow"},
        {"ts=2026-03-01T10:00:00Z caller=a.go:1 level=warn msg=\"too slow\"", "warn", "too slow caller=a.go:1"},
        {"{\"level\":\"warn\",\"ts\":1772359200.0,\"msg\":\"slow\",\"a\":{\"n\":1},\"b\":\"c d\"}", "warn",
         "slow n=1 b=\"c d\""},
        {"{\"@level\":\"debug\",\"@message\":\"slow\",\"@module\":\"raft\",\"@timestamp\":\"2026-03-01T10:00:00Z\"}",
         "debug", "raft: slow"},
        {"{\"level\":50,\"time\":1772359200000,\"msg\":\"slow\"}", "error", "slow"},
        {"{\"log\":\"[WARN] slow\\n\",\"stream\":\"stderr\",\"time\":\"2026-03-01T10:00:00Z\"}", "warn", "slow"},
        {"{\"__REALTIME_TIMESTAMP\":\"1772359200000000\",\"MESSAGE\":\"[INFO] up\"}", "info", "up"},
        {"Mar 01 11:00:00 node-1 consul[8]: 2026-03-01T10:00:00.000Z [INFO]  up", "info", "up"},
        {"Mar  1 10:00:00 node-1 consul[8]: panic: boom", "fatal", "panic: boom"},
        {"2026-03-01T10:00:00+0000 node-1 vault[8]: fatal error: out of memory", "fatal", "fatal error: out of memory"},
        {"2026-03-01T10:00:00Z stderr F I0301 12:00:00.000000 1 a.go:1] up", "info", "a.go:1] up"},
        {"[pod/web-1/app] 2026-03-01T10:00:00Z level=info msg=up", "info", "up"},
        {"web-1  | 2026-03-01T10:00:00Z [INFO] up", "info", "up"},
    };
    struct log_parser parser = {.file_mtime = TEN_O_CLOCK + 24 * HOUR * 320};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log_line line;
        bool is_log_like = log_parser_line(&parser, bytes_of(cases[i].text), &line);
        AUTO_FREE char *message = bytes_dup(line.message);
        assert_string_equal(message, cases[i].message);
        assert_string_equal(log_level_name(line.level), cases[i].level);
        assert_true(is_log_like && line.time == TEN_O_CLOCK);
    }
    log_parser_free(&parser);
}

static void other_text_is_not_a_log_entry(void **state) {
    const char *cases[] = {"Error handling is described below.",
                           "2026-03-01T10:00:00Z,12,13",
                           "May I come in?",
                           "a=1 b=2",
                           "{\"message\": \"Not Found\"}",
                           "INFORMAL notes",
                           "[info](info.md)x y"};
    struct log_parser parser = {.file_mtime = TEN_O_CLOCK};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (log_parser_line(&parser, bytes_of(cases[i]), &(struct log_line){0}))
            fail_msg("%s", cases[i]);
    log_parser_free(&parser);
}

static void a_request_counts_where_it_is_reported_as_served(void **state) {
    static const struct {
        const char *text, *request;
    } cases[] = {
        {"[DEBUG] Request finished: method=GET url=/a?b=1 from=10.0.0.1:5 latency=2µs", "GET /a?b=1 10.0.0.1:5 2000"},
        {"[DEBUG] request complete: method=PUT path=/a duration=\"1.5µs\"", "PUT /a  1500"},
        {"[DEBUG] http: Request GET /a?b=1 (2µs) from=10.0.0.1:5", "GET /a?b=1 10.0.0.1:5 2000"},
        {"{\"level\":\"INFO\",\"msg\":\"request\",\"method\":\"GET\",\"path\":\"/a\",\"ms\":2}", "GET /a  2000000"},
        {"I0301 10:00:00.0 1 a.go:1] \"HTTP\" verb=\"LIST\" URI=\"/a\" latency=\"1µs\" srcIP=\"[::1]:5\" resp=200",
         "LIST /a [::1]:5 1000"},
        {"10.0.0.1 - - [01/Mar/2026:10:00:00 +0000] \"POST /a HTTP/1.1\" 200 5", "POST /a 10.0.0.1 0"},
        {"[GIN] 2026/03/01 - 10:00:00 | 200 |  1.5µs |  10.0.0.1 | GET  \"/a\"", "GET /a 10.0.0.1 1500"},
        {"level=info msg=done method=/pb.KV/Range duration=1µs", "gRPC /pb.KV/Range  1000"},
        {"[ERROR] Request error: method=GET url=/a from=10.0.0.1:5 error=denied", "   0"},
        {"[ERROR] request failed: method=GET path=/a error=denied code=403", "   0"},
        {"[DEBUG] request started: method=GET path=/a", "   0"},
        {"[DEBUG] fetched: method=GET url=http://other/a duration=1s", "   0"},
        {"[INFO] wrote snapshot: path=/var/a duration=1s", "   0"},
    };
    struct log_parser parser = {.file_mtime = TEN_O_CLOCK};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log_line line;
        log_parser_line(&parser, bytes_of(cases[i].text), &line);
        log_fields_find_request(&line);
        AUTO_FREE char *found = xasprintf("%.*s %.*s %.*s %lld", BYTES_ARG(line.method), BYTES_ARG(line.url),
                                          BYTES_ARG(line.client), (long long)line.latency);
        assert_string_equal(found, cases[i].request);
    }
    log_parser_free(&parser);
}

static void numbers_in_json_fields_are_printed_as_cjson_prints_them(void **state) {
    static const char *const numbers[] = {"0",
                                          "-0.0",
                                          "7",
                                          "100",
                                          "-3",
                                          "0.5",
                                          "0.0001",
                                          "0.00001",
                                          "12.0305",
                                          "0.1234567",
                                          "999999999.999999",
                                          "1e9",
                                          "1772359200.25",
                                          "1e300"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        AUTO_FREE char *text = xasprintf("{\"n\":%s}", numbers[i]);
        AUTO(cJSON) object = cJSON_Parse(text);
        AUTO_BUFFER message = {0};
        log_json_add_fields(object, &message);
        AUTO_FREE char *printed = cJSON_PrintUnformatted(object->child);
        assert_string_equal(buffer_text(&message) + strlen("n="), object->child->valuedouble == 0 ? "0" : printed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_line_gives_its_time_level_and_message),
        cmocka_unit_test(other_text_is_not_a_log_entry),
        cmocka_unit_test(numbers_in_json_fields_are_printed_as_cjson_prints_them),
        cmocka_unit_test(a_request_counts_where_it_is_reported_as_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
