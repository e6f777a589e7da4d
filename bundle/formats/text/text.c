#include "formats/text/text.h"

#include "base/ascii.h"
#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "formats/common/unknown_format.h"
#include "formats/log/log_envelope.h"
#include "formats/log/log_parser.h"
#include "formats/log/stack_line.h"
#include "formats/text/entry_splitter.h"
#include "formats/text/text_read.h"
#include "io/encoding.h"

enum { ENOUGH_LINES = 5 };

/* The formats that a text file can turn out to be. */
static const struct format log_format = {.name = "log", .shapes = SHAPE_LOG | SHAPE_PROFILES};
static const struct format goroutine_dump_format = {.name = "goroutine dump"};
static const struct format thread_dump_format = {.name = "thread dump"};

/* What the lines at the start of a file look like. */
struct text_head_stats {
    size_t lines;
    size_t log_like;
    size_t complete; /* with both a time and a level */
    size_t not_objects;
    bool opens_log_like, opens_as_log, opens_with_stack, opens_with_object; /* these describe the first line */
    bool is_export, is_go_source;
    bool has_header; /* of a goroutine */
};

/* Tests and documentation in Go source quote tracebacks. */
static bool is_package_clause(struct bytes line) {
    return bytes_consume(&line, "package ") && bytes_word(&line).length &&
           (!line.length || bytes_starts_with(line, " //"));
}

static void count_line(struct text_head_stats *stats, struct log_parser *parser, struct bytes text) {
    struct log_line line;
    bool is_log_like = log_parser_line(parser, text, &line);
    bool is_header = stack_line_kind(bytes_trim(parser->envelope.body), &(size_t){0}) == STACK_LINE_HEADER;
    if (stats->lines == 0) {
        stats->opens_log_like = is_log_like;
        stats->opens_with_object = bytes_starts_with(text, "{\"") && bytes_ends_with(text, "}");
        stats->opens_as_log = is_log_like && line.time;
        stats->opens_with_stack = is_header || line.level == LOG_FATAL;
    }
    stats->lines++;
    if (is_log_like)
        stats->log_like++;
    if (is_log_like && line.time && line.level)
        stats->complete++;
    if (text.data[0] != '{')
        stats->not_objects++;
    if (!stats->has_header && !stats->log_like && is_package_clause(text))
        stats->is_go_source = true;
    if (is_header)
        stats->has_header = true;
}

static struct text_head_stats scan_head(struct bytes head) {
    AUTO(stream) in = stream_from_bytes(head);
    struct entry_splitter splitter = entry_splitter_open(in);
    struct text_head_stats stats = {.is_export = splitter.mode == SPLIT_JSON};
    struct log_parser parser = {.file_mtime = timestamp_now()};
    for (struct bytes text; !stats.is_export && stats.complete < ENOUGH_LINES && entry_splitter_next(&splitter, &text);)
        if (bytes_trim(text).length)
            count_line(&stats, &parser, text);
    log_parser_free(&parser);
    error_free(entry_splitter_close(&splitter));
    return stats;
}

/* A log may start with a banner, so a few complete lines are enough. Lines with only a level or only a time are weaker
 * evidence, because listings and messages have those too. They must start the file, and be at least half of
 * its lines. */
static int bid_as_log(const struct text_head_stats *stats, struct bytes head) {
    if (stats->is_export)
        return BID_LIKELY;
    if (json_stream_first_key(head).length && !stats->opens_as_log && stats->log_like < 2)
        return BID_NO;
    bool is_mostly_log = stats->log_like * 2 >= stats->lines;
    if (stats->complete >= ENOUGH_LINES || (stats->complete && (stats->opens_as_log || is_mostly_log)))
        return BID_LIKELY + 1;
    if (is_mostly_log && stats->opens_log_like && (stats->log_like > 1 || stats->opens_as_log))
        return BID_WEAK + 2;
    return BID_NO;
}

static bool is_nul(char c) {
    return c == '\0';
}

/* logrotate's copytruncate and a power cut leave runs of NULs in a log. */
static bool is_text(struct bytes head) {
    enum { CHECKED_BYTES = 256, MIN_BYTES = 16 };
    struct bytes start = bytes_prefix(ascii_skip(head, is_nul), CHECKED_BYTES);
    if (!start.length)
        return head.length == FORMAT_HEAD_BYTES;
    struct bytes before_nul = bytes_cut(&start, '\0');
    return encoding_is_text(before_nul) && (!start.length || before_nul.length >= MIN_BYTES);
}

static bool has_escaped_traceback(struct bytes head) {
    bool has_stack =
        (bytes_contains(head, "goroutine ") && bytes_contains(head, "]:\\n")) || bytes_contains(head, "\\n\\tat ");
    return has_stack && !bytes_contains(head, "\"apiVersion\"");
}

static int text_bid(struct bytes head) {
    if (!is_text(head) || bytes_starts_with(head, "<!") || bytes_starts_with(head, "<?") ||
        bytes_starts_with(head, "<html") || bytes_starts_with(head, "<svg"))
        return BID_NO;
    struct text_head_stats stats = scan_head(head);
    if (stats.is_go_source)
        return BID_NO;
    if (stats.has_header && (stats.opens_with_stack || stats.complete))
        return BID_CERTAIN;
    int bid = bid_as_log(&stats, head);
    /* A program may print a line of JSON first. */
    bool follows_json = stats.opens_with_object && stats.not_objects;
    bool is_long_entry = !bytes_contains(head, "\n") && head.length == FORMAT_HEAD_BYTES &&
                         log_envelope_is_text_key(json_stream_first_key(head));
    if (stats.has_header || follows_json || is_long_entry || has_escaped_traceback(head))
        return MAX(bid, BID_WEAK + 2);
    return MAX(bid, BID_LAST_RESORT);
}

static const struct format *identify_format(const struct evidence *evidence, const struct text_counts *counts,
                                            bool starts_as_log) {
    bool mostly_timed = counts->timed >= ENOUGH_LINES && counts->timed * 2 >= counts->lines;
    if (evidence->events.count || counts->complete >= ENOUGH_LINES || mostly_timed)
        return &log_format;
    if (!evidence->profiles.count)
        return starts_as_log ? &log_format : NULL;
    if (counts->complete || (starts_as_log && counts->lines))
        return &log_format;
    return evidence->profiles.items[0]->kind == PROFILE_GOROUTINE ? &goroutine_dump_format : &thread_dump_format;
}

/* After copytruncate, a log starts with as many NULs as it had bytes. A sparse disk image starts with more. */
static uint64_t max_leading_nuls(const char *file) {
    struct bytes name = bytes_base_name(bytes_of(file ? file : ""));
    bool is_named_like_log = bytes_contains(name, "log") || bytes_contains(name, "out") || bytes_contains(name, "err");
    return is_named_like_log ? limit_value(LIMIT_INPUT_SIZE) : MAX_LEADING_NUL_BYTES;
}

static struct error *text_format_read(struct stream *in, struct sink *sink) {
    bool starts_with_nul = is_nul(ascii_at(stream_peek(in, 1), 0));
    bool skipped_all_nuls = entry_splitter_skip_nuls(in, max_leading_nuls(sink->file));
    struct bytes head = format_peek_head(in);
    if (starts_with_nul && (!skipped_all_nuls || !is_text(head))) {
        sink->format = NULL;
        if (skipped_all_nuls)
            sink->note = "it is binary data in no known format";
        else
            sink->note = "it starts with a long run of NULs; if it is a log, give it a name that ends in .log";
        return stream_error(in);
    }
    struct text_head_stats stats = scan_head(head);
    bool starts_as_log = bid_as_log(&stats, head) != BID_NO;
    const char *description = NULL; /* made now, because reading invalidates `head` */
    if (!starts_as_log)
        description = unknown_format_describe(pool_arena(sink->pool), head);

    struct text_counts counts = {0};
    struct error *err = text_read(in, sink, &counts);
    sink->format = identify_format(sink->evidence, &counts, starts_as_log);
    if (sink->format != &log_format) {
        log_free(&sink->evidence->log);
        sink->evidence->log = (struct log){0};
    }
    if (!sink->format)
        sink->note = description;
    return err;
}

const struct format text_format = {
    .name = "text",
    .bid = text_bid,
    .read = text_format_read,
    .shapes = SHAPE_LOG | SHAPE_PROFILES,
};
