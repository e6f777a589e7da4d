#include "formats/traces.h"

#include <inttypes.h>

#include "formats/profile_text.h"

enum { OLDEST_GO_TRACE = 11 };

static bool parse_go_header(struct bytes head, int64_t *minor) {
    head = bytes_prefix(head, 16);
    return bytes_starts_with(head, "go 1.") && profile_text_scan(&head, "go 1.% trace", minor) && head.length &&
           head.data[0] == '\0';
}

static int go_trace_bid(struct bytes head) {
    return parse_go_header(head, &(int64_t){0}) ? BID_CERTAIN : BID_NO;
}

static struct error *go_trace_read(struct stream *in, struct sink *sink) {
    int64_t minor = 0;
    parse_go_header(stream_peek(in, 16), &minor);
    if (minor < OLDEST_GO_TRACE)
        return error_new("it is a trace from Go 1.%" PRId64 ", and only those from Go 1.%d on are supported; "
                         "open it with that release's `go tool trace`",
                         minor, OLDEST_GO_TRACE);
    sink->note = arena_printf(pool_arena(sink->pool),
                              "a trace in the format of Go 1.%" PRId64 ", whose events are not read; "
                              "open it with `go tool trace`",
                              minor);
    return NULL;
}

const struct format go_trace_format = {.name = "Go trace", .bid = go_trace_bid, .read = go_trace_read};
