#include "formats/go_trace/go_trace.h"

#include <inttypes.h>

#include "base/units.h"
#include "formats/go_trace/replay.h"
#include "formats/profile_text.h"

enum { HEADER_BYTES = 16, OLDEST = 11, FIRST_IN_GENERATIONS = 22, NEWEST = 26 };

static bool parse_header(struct bytes head, int64_t *minor) {
    head = bytes_prefix(head, HEADER_BYTES);
    return bytes_starts_with(head, "go 1.") && profile_text_scan(&head, "go 1.% trace", minor) && head.length &&
           head.data[0] == '\0';
}

static int go_trace_bid(struct bytes head) {
    return parse_header(head, &(int64_t){0}) ? BID_CERTAIN : BID_NO;
}

/* `err` says why the rest of the file is of no use, if it isn't. */
static struct error *conclude(const struct replay *replay, struct error *err) {
    AUTO(error) cause = err;
    double seconds = timestamp_seconds((int64_t)replay->scheduler.now);
    if (cause && seconds > 0)
        return error_new("%s; the first %s were used", error_message(cause), units_duration(seconds).text);
    if (cause)
        return error_new("%s, so none of it can be used; take the trace again", error_message(cause));
    if (replay->lanes.forced)
        return error_new("%s of its events contradict the others, so its times may be off",
                         units_number((double)replay->lanes.forced).text);
    return seconds > 0 ? NULL : error_new("it holds no events; take the trace again");
}

static struct error *go_trace_read(struct stream *in, struct sink *sink) {
    int64_t version = 0;
    parse_header(stream_peek(in, HEADER_BYTES), &version);
    if (version < OLDEST || version > NEWEST)
        return error_new("it is a trace from Go 1.%" PRId64 ", and only the formats of Go 1.%d to 1.%d are supported; "
                         "open it with that release's `go tool trace`",
                         version, OLDEST, NEWEST);
    stream_skip(in, HEADER_BYTES);
    AUTO(replay) replay = replay_new((int)version);
    struct error *err = version >= FIRST_IN_GENERATIONS ? generations_read(replay, in) : old_format_read(replay, in);
    if (replay->scheduler.now)
        replay_publish(replay, sink);
    return conclude(replay, err);
}

const struct format go_trace_format = {
    .name = "Go trace", .bid = go_trace_bid, .read = go_trace_read, .shapes = SHAPE_PROFILES | SHAPE_SERIES};
