#include "formats/go_trace/go_trace.h"

#include <inttypes.h>

#include "base/units.h"
#include "formats/common/profile_text.h"
#include "formats/go_trace/trace_replay.h"
#include "formats/go_trace/trace_v1.h"
#include "formats/go_trace/trace_v2.h"

enum { HEADER_BYTES = 16, MIN_VERSION = 11, FIRST_V2_VERSION = 22, FIRST_VERSION_WITH_CLOCK = 25, MAX_VERSION = 26 };

static bool parse_header(struct bytes head, int64_t *minor) {
    head = bytes_prefix(head, HEADER_BYTES);
    return bytes_starts_with(head, "go 1.") && profile_text_scan(&head, "go 1.% trace", minor) && head.length &&
           head.data[0] == '\0';
}

static int go_trace_bid(struct bytes head) {
    return parse_header(head, &(int64_t){0}) ? BID_CERTAIN : BID_NO;
}

/* Says how much of the trace was used. Takes ownership of `err`, which is why reading stopped early, or NULL. */
static struct error *final_error(const struct trace_replay *replay, struct error *err) {
    AUTO(error) cause = err;
    double seconds = timestamp_seconds((int64_t)replay->scheduler.now);
    if (cause && seconds > 0)
        return error_new("%s; the first %s were used", error_message(cause), units_duration(seconds).text);
    if (cause)
        return error_new("%s, so none of it can be used; take the trace again", error_message(cause));
    if (replay->merge.forced_events)
        return error_new("%s of its events contradict the others, so its times may be off",
                         units_number((double)replay->merge.forced_events).text);
    if (seconds <= 0)
        return error_new("it holds no events; take the trace again");
    return NULL;
}

static bool is_all_skipped(const struct sink *sink) {
    for (enum profile_kind kind = PROFILE_SYNC; kind <= PROFILE_ACTIVITY; kind++)
        if (!(sink->skipped_kinds & PROFILE_KIND_BIT(kind)))
            return false;
    return sink->skipped_shapes & SHAPE_SERIES;
}

/* Adds empty profiles with the trace's start time, which the layouts use to date other files. */
static void add_empty_profiles(struct trace_replay *replay, struct stream *in, struct sink *sink) {
    replay->stop_at_start = true;
    if (replay->version >= FIRST_VERSION_WITH_CLOCK)
        error_free(trace_v2_read(replay, in));
    for (enum profile_kind kind = PROFILE_SYNC; kind <= PROFILE_ACTIVITY; kind++)
        sink_add_profile(sink, trace_totals_new_profile(sink->pool, kind, replay->start, 0));
}

static bool is_supported(int64_t version) {
    return version >= MIN_VERSION && version <= MAX_VERSION;
}

static struct error *read_body(struct trace_replay *replay, struct stream *in) {
    if (replay->version >= FIRST_V2_VERSION)
        return trace_v2_read(replay, in);
    return trace_v1_read(replay, in);
}

static struct error *go_trace_read(struct stream *in, struct sink *sink) {
    int64_t version = 0;
    parse_header(stream_peek(in, HEADER_BYTES), &version);
    if (!is_supported(version))
        return error_new("it is a trace from Go 1.%" PRId64 ", and only the formats of Go 1.%d to 1.%d are supported; "
                         "open it with that release's `go tool trace`",
                         version, MIN_VERSION, MAX_VERSION);
    stream_skip(in, HEADER_BYTES);
    AUTO(trace_replay) replay = trace_replay_new((int)version);
    if (is_all_skipped(sink)) {
        add_empty_profiles(replay, in, sink);
        return NULL;
    }
    struct error *err = read_body(replay, in);
    if (replay->scheduler.now)
        trace_replay_publish(replay, sink);
    return final_error(replay, err);
}

bool go_trace_is_truncated(struct stream *in) {
    int64_t version = 0;
    if (!parse_header(stream_peek(in, HEADER_BYTES), &version) || !is_supported(version))
        return false;
    stream_skip(in, HEADER_BYTES);
    AUTO(trace_replay) replay = trace_replay_new((int)version);
    replay->skip_events = true;
    error_free(read_body(replay, in));
    return replay->is_truncated;
}

const struct format go_trace_format = {
    .name = "Go trace", .bid = go_trace_bid, .read = go_trace_read, .shapes = SHAPE_PROFILES | SHAPE_SERIES};
