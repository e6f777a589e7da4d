#include "formats/log/log_file.h"

#include "base/encoding.h"
#include "base/timestamp.h"
#include "formats/goroutine/goroutine_dump.h"
#include "formats/json_values.h"
#include "formats/log/log_feed.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_json.h"
#include "formats/log/log_parser.h"

enum { ENOUGH_LINES = 5 };

/* Of the lines at a file's start. */
struct survey {
    size_t lines;
    size_t formed;   /* as a log's are */
    size_t complete; /* with both a time and a level */
    bool opens_formed, opens_as_log, opens_with_crash;
};

static struct survey survey_of(struct bytes head) {
    struct survey survey = {0};
    struct log_parser parser = {.written = timestamp_now()};
    while (head.length && survey.complete < ENOUGH_LINES) {
        struct bytes text = bytes_cut(&head, '\n');
        struct log_line line;
        if (bytes_trim(text).length == 0)
            continue;
        bool formed = log_parser_line(&parser, text, &line);
        if (survey.lines++ == 0) {
            survey.opens_formed = formed;
            survey.opens_as_log = formed && line.time;
            survey.opens_with_crash = line.level == LOG_FATAL;
        }
        survey.formed += formed;
        survey.complete += formed && line.time && line.level;
    }
    log_parser_free(&parser);
    return survey;
}

/* Whether it is a JSON log that is no longer a line an entry, as after `jq .` or an export as one array. */
static bool is_spread_json(struct bytes head) {
    struct bytes rest = bytes_trim(head);
    if (!json_values_first_key(head).length || (rest.data[0] == '{' && bytes_trim(bytes_cut(&rest, '\n')).length > 1))
        return false;
    AUTO(stream) in = stream_from_bytes(head);
    AUTO(cJSON) first = json_values_next(&(struct json_values){.in = in});
    AUTO_BUFFER message = {0};
    struct log_line line = {0};
    return cJSON_IsObject(first) && log_json_read(first, &line, &message) && line.time && line.level;
}

/* A log may open with a banner, so a few complete lines are enough. Lines with only a level or only a time say less,
 * as any listing or message has those, and must come first and be half of all. */
static int log_file_bid(struct bytes head) {
    if (!encoding_is_text(bytes_prefix(head, 256)))
        return BID_NO;
    if (is_spread_json(head))
        return BID_LIKELY;
    struct survey survey = survey_of(head);
    if (json_values_first_key(head).length && !survey.opens_as_log && survey.formed < 2)
        return BID_NO;
    /* Read as a dump, it would lose what led to the crash. */
    if ((survey.complete || survey.opens_with_crash) && bytes_contains(head, "goroutine "))
        return BID_CERTAIN;
    bool mostly = survey.formed * 2 >= survey.lines;
    if (survey.complete >= ENOUGH_LINES || (survey.complete && (survey.opens_as_log || mostly)))
        return BID_LIKELY + 1;
    return mostly && survey.opens_formed && (survey.formed > 1 || survey.opens_as_log) ? BID_WEAK + 2 : BID_NO;
}

struct lines {
    struct json_values values;
    bool spread;
    char *printed;
};

static bool next_line(struct lines *lines, struct bytes *text) {
    if (!lines->spread)
        return stream_line(lines->values.in, text);
    AUTO(cJSON) entry = json_values_next(&lines->values);
    free(lines->printed);
    lines->printed = entry ? alloc_check(cJSON_PrintUnformatted(entry)) : NULL;
    *text = bytes_of(entry ? lines->printed : "");
    return entry != NULL;
}

static struct error *log_file_read(struct stream *in, struct sink *sink) {
    struct lines lines = {
        .values.in = in, .spread = is_spread_json(bytes_prefix(stream_peek(in, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES))};
    struct log_parser parser = {.written = sink->modified ? sink->modified : timestamp_now()};
    /* A traceback is kept out of the templates in any case, but a reader of lines wants to see it. */
    AUTO(goroutine_dump) dump = sink->take_line ? NULL : goroutine_dump_new(sink);
    AUTO(log_feed) feed = sink->take_line ? NULL : log_feed_new(sink);
    int64_t latest = 0;
    for (struct bytes text; next_line(&lines, &text);) {
        struct log_line line;
        log_parser_line(&parser, text, &line);
        latest = line.time = line.time > 0 ? line.time : latest;
        bool in_traceback = dump && goroutine_dump_line(dump, text, latest);
        if (in_traceback || sink->skip & SHAPE_LOG || (line.message.length == 0 && !line.level))
            continue;
        if (!sink->take_line) {
            log_feed_add(feed, &line);
            continue;
        }
        log_fields_find_request(&line);
        if (!sink->take_line(sink->context, &line))
            break;
    }
    log_parser_free(&parser);
    AUTO(error) damage = dump ? goroutine_dump_finish(dump) : NULL;
    free(lines.printed);
    struct error *err = json_values_error(&lines.values);
    return err ? err : TAKE(damage);
}

const struct format log_file_format = {
    .name = "log",
    .bid = log_file_bid,
    .read = log_file_read,
    .shapes = SHAPE_LOG | SHAPE_PROFILES,
};
