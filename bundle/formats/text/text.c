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

/* What the file can turn out to be. */
static const struct format log_format = {.name = "log", .shapes = SHAPE_LOG | SHAPE_PROFILES};
static const struct format goroutine_dump_format = {.name = "goroutine dump"};
static const struct format thread_dump_format = {.name = "thread dump"};

/* Of the lines at a file's start. */
struct text_head_stats {
    size_t lines;
    size_t log_like; /* as a log's are */
    size_t complete; /* with both a time and a level */
    size_t not_objects;
    bool opens_log_like, opens_as_log, opens_with_stack, opens_with_object;
    bool is_export, is_go_source;
    bool has_header;
};

/* Tests and documentation in Go source quote tracebacks. */
static bool is_package_clause(struct bytes line) {
    return bytes_consume(&line, "package ") && bytes_word(&line).length &&
           (!line.length || bytes_starts_with(line, " //"));
}

static void count_line(struct text_head_stats *survey, struct log_parser *parser, struct bytes text) {
    struct log_line line;
    bool formed = log_parser_line(parser, text, &line);
    bool is_header = stack_line_kind(bytes_trim(parser->envelope.body), &(size_t){0}) == STACK_LINE_HEADER;
    if (survey->lines++ == 0) {
        survey->opens_log_like = formed;
        survey->opens_with_object = bytes_starts_with(text, "{\"") && bytes_ends_with(text, "}");
        survey->opens_as_log = formed && line.time;
        survey->opens_with_stack = is_header || line.level == LOG_FATAL;
    }
    survey->log_like += formed;
    survey->complete += formed && line.time && line.level;
    survey->not_objects += text.data[0] != '{';
    survey->is_go_source |= !survey->has_header && !survey->log_like && is_package_clause(text);
    survey->has_header |= is_header;
}

static struct text_head_stats scan_head(struct bytes head) {
    AUTO(stream) in = stream_from_bytes(head);
    struct entry_splitter splitter = entry_splitter_open(in);
    struct text_head_stats survey = {.is_export = splitter.mode == SPLIT_JSON};
    struct log_parser parser = {.file_mtime = timestamp_now()};
    for (struct bytes text;
         !survey.is_export && survey.complete < ENOUGH_LINES && entry_splitter_next(&splitter, &text);)
        if (bytes_trim(text).length)
            count_line(&survey, &parser, text);
    log_parser_free(&parser);
    error_free(entry_splitter_close(&splitter));
    return survey;
}

/* A log may open with a banner, so a few complete lines are enough. Lines with only a level or only a time say less,
 * as any listing or message has those, and must come first and be half of all. */
static int bid_as_log(const struct text_head_stats *survey, struct bytes head) {
    if (survey->is_export)
        return BID_LIKELY;
    if (json_stream_first_key(head).length && !survey->opens_as_log && survey->log_like < 2)
        return BID_NO;
    bool mostly = survey->log_like * 2 >= survey->lines;
    if (survey->complete >= ENOUGH_LINES || (survey->complete && (survey->opens_as_log || mostly)))
        return BID_LIKELY + 1;
    return mostly && survey->opens_log_like && (survey->log_like > 1 || survey->opens_as_log) ? BID_WEAK + 2 : BID_NO;
}

static bool is_nul(char c) {
    return c == '\0';
}

/* logrotate's copytruncate and a power cut leave runs of NULs in a log. */
static bool is_text(struct bytes head) {
    enum { ENOUGH_BYTES = 256, MIN_BYTES = 16 };
    struct bytes start = bytes_prefix(ascii_skip(head, is_nul), ENOUGH_BYTES);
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
    struct text_head_stats survey = scan_head(head);
    if (survey.is_go_source)
        return BID_NO;
    if (survey.has_header && (survey.opens_with_stack || survey.complete))
        return BID_CERTAIN;
    int bid = bid_as_log(&survey, head);
    /* A program may print a line of JSON first. */
    bool follows_json = survey.opens_with_object && survey.not_objects;
    bool is_long_entry = !bytes_contains(head, "\n") && head.length == FORMAT_HEAD_BYTES &&
                         log_envelope_is_text_key(json_stream_first_key(head));
    if (survey.has_header || follows_json || is_long_entry || has_escaped_traceback(head))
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
    bool nuls_end = entry_splitter_skip_nuls(in, max_leading_nuls(sink->file));
    struct bytes head = bytes_prefix(stream_peek(in, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
    if (starts_with_nul && (!nuls_end || !is_text(head))) {
        sink->format = NULL;
        sink->note = nuls_end ? "it is binary data in no known format"
                              : "it starts with a long run of NULs; if it is a log, give it a name that ends in .log";
        return stream_error(in);
    }
    struct text_head_stats survey = scan_head(head);
    bool starts_as_log = bid_as_log(&survey, head) != BID_NO;
    const char *description = starts_as_log ? NULL : unknown_format_describe(pool_arena(sink->pool), head);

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
