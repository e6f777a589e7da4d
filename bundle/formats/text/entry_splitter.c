#include "formats/text/entry_splitter.h"

#include "base/ascii.h"
#include "base/timestamp.h"
#include "formats/common/format.h"
#include "formats/log/log_parser.h"
#include "formats/text/json_export.h"
#include "formats/text/yaml_export.h"

/* The entries of an unseparated log are recognized by this many leading bytes, which hold most of the time. */
enum { SIGNATURE_BYTES = 14 };

static size_t count_nuls(struct bytes text) {
    static const char block[256];
    size_t count = 0;
    while (count + sizeof block <= text.length && !text.data[count] &&
           memcmp(text.data + count, block, sizeof block) == 0)
        count += sizeof block;
    while (count < text.length && !text.data[count])
        count++;
    return count;
}

bool entry_splitter_skip_nuls(struct stream *in, uint64_t max) {
    uint64_t skipped = 0;
    while (skipped <= max) {
        size_t count = count_nuls(stream_peek(in, 1));
        if (count == 0)
            return true;
        stream_skip(in, count);
        skipped += count;
    }
    return false;
}

/* A digit matches any digit. A leading capital matches any capital, because klog starts with the level's letter. */
static bool has_signature(struct bytes text, struct bytes signature) {
    for (size_t i = 0; i < signature.length; i++) {
        char wanted = signature.data[i];
        char found = ascii_at(text, i);
        bool both_digits = ascii_is_digit(wanted) && ascii_is_digit(found);
        bool both_levels = i == 0 && ascii_is_upper(wanted) && ascii_is_upper(found);
        if (found != wanted && !both_digits && !both_levels)
            return false;
    }
    return true;
}

static bool starts_entry(struct bytes text, bool needs_level) {
    enum { ENOUGH_BYTES = 128 };
    struct log_parser parser = {.file_mtime = timestamp_now()};
    struct log_line line;
    log_parser_line(&parser, bytes_prefix(text, ENOUGH_BYTES), &line);
    log_parser_free(&parser);
    return line.time && (line.level || !needs_level);
}

/* Returns the offset of the second entry in `text`, or its length. A time that is a field's value is not an entry. */
static size_t find_next_entry(struct bytes text, struct bytes signature) {
    for (size_t offset = signature.length; offset < text.length; offset++) {
        struct bytes rest = bytes_skip(text, offset);
        if (has_signature(rest, signature) && !ascii_is_one_of(text.data[offset - 1], "=[") &&
            starts_entry(rest, ascii_is_one_of(text.data[offset - 1], " \"")))
            return offset;
    }
    return text.length;
}

static bool is_unseparated(struct bytes head) {
    head = bytes_trim(head);
    return !bytes_contains(head, "\n") && starts_entry(head, false) &&
           find_next_entry(head, bytes_prefix(head, SIGNATURE_BYTES)) < head.length;
}

struct entry_splitter entry_splitter_open(struct stream *in) {
    entry_splitter_skip_nuls(in, UINT64_MAX);
    struct entry_splitter splitter = {.in = in, .json.in = in};
    struct bytes head = format_peek_head(in);
    if (json_export_detect(head)) {
        splitter.mode = SPLIT_JSON;
    } else if (yaml_export_detect(head)) {
        splitter.mode = SPLIT_YAML;
    } else if (csv_export_detect(head, &splitter.csv)) {
        splitter.mode = SPLIT_CSV;
        buffer_add(&splitter.header,
                   (struct bytes){head.data + splitter.csv.header_offset, splitter.csv.header_length});
        stream_skip(in, splitter.csv.header_offset + splitter.csv.header_length + 1);
    } else if (is_unseparated(head)) {
        splitter.mode = SPLIT_UNSEPARATED;
        buffer_add(&splitter.header, bytes_prefix(bytes_trim(head), SIGNATURE_BYTES));
    }
    return splitter;
}

/* Returns what comes before the next newline, or `max` bytes if that is further away. It stays in the stream. */
static struct bytes peek_line(struct stream *in, size_t max) {
    for (size_t searched = 0;;) {
        struct bytes ahead = bytes_prefix(stream_peek(in, searched + 1), max);
        if (ahead.length == searched)
            return ahead;
        const char *newline = memchr(ahead.data + searched, '\n', ahead.length - searched);
        if (newline)
            return bytes_prefix(ahead, (size_t)(newline - ahead.data));
        searched = ahead.length;
    }
}

/* Keeps the start of a line that is too long, and skips the rest. */
static struct bytes truncate_line(struct entry_splitter *splitter, struct bytes start) {
    buffer_set_length(&splitter->converted, 0);
    buffer_add(&splitter->converted, start);
    stream_skip(splitter->in, start.length);
    for (;;) {
        struct bytes part = peek_line(splitter->in, start.length);
        if (!part.length)
            break;
        if (!bytes_is(part, "\r"))
            limit_note_truncation(LIMIT_LINE_SIZE);
        stream_skip(splitter->in, part.length);
    }
    stream_skip(splitter->in, 1);
    return buffer_bytes(&splitter->converted);
}

static bool next_line(struct entry_splitter *splitter, struct bytes *line) {
    entry_splitter_skip_nuls(splitter->in, UINT64_MAX);
    if (!stream_peek(splitter->in, 1).length)
        return false;
    size_t max = limit_value(LIMIT_LINE_SIZE);
    *line = peek_line(splitter->in, max);
    if (line->length == max && bytes_contains(*line, "\\n")) { /* a whole dump may be escaped in one entry */
        max = MAX(max, limit_value(LIMIT_JSON_SIZE));
        *line = peek_line(splitter->in, max);
    }
    const char *nul = memchr(line->data, '\0', line->length);
    if (nul)
        line->length = (size_t)(nul - line->data);
    if (line->length == max)
        *line = truncate_line(splitter, *line);
    else
        stream_skip(splitter->in, line->length + 1);
    if (bytes_ends_with(*line, "\r"))
        line->length--;
    return true;
}

static bool next_unseparated(struct entry_splitter *splitter, struct bytes *line) {
    for (size_t max = FORMAT_HEAD_BYTES / 16;; max *= 4) {
        struct bytes text = peek_line(splitter->in, max);
        size_t length = find_next_entry(text, buffer_bytes(&splitter->header));
        /* An entry near the end of what was seen may not show its level yet. */
        if (length < text.length && (text.length < max || length < max / 2)) {
            *line = bytes_prefix(text, length);
            stream_skip(splitter->in, length);
            return true;
        }
        if (text.length < max || max > limit_value(LIMIT_LINE_SIZE))
            return next_line(splitter, line);
    }
}

static ptrdiff_t record_length(const struct entry_splitter *splitter, struct bytes text) {
    if (splitter->mode == SPLIT_CSV)
        return csv_export_row_length(&splitter->csv, text);
    return yaml_export_document_length(text);
}

/* Converts the next row of a table, or the next YAML document. Returns false at the end. */
static bool add_record(struct entry_splitter *splitter) {
    struct bytes ahead = stream_peek(splitter->in, 1);
    ptrdiff_t length = record_length(splitter, ahead);
    for (size_t seen = 0; length < 0 && seen < ahead.length && ahead.length < limit_value(LIMIT_JSON_SIZE);) {
        seen = ahead.length;
        ahead = stream_peek(splitter->in, 2 * seen);
        length = record_length(splitter, ahead);
    }
    if (!ahead.length)
        return false;
    struct bytes record = length < 0 ? ahead : bytes_prefix(ahead, (size_t)length);
    if (splitter->mode == SPLIT_CSV)
        csv_export_add_entry(&splitter->csv, buffer_bytes(&splitter->header), record, &splitter->converted);
    else
        yaml_export_add_entry(record, &splitter->converted);
    stream_skip(splitter->in, record.length + 1);
    return true;
}

static bool add_json_value(struct entry_splitter *splitter) {
    AUTO(cJSON) value = json_stream_next(&splitter->json, NULL);
    if (value)
        json_export_add_entries(value, &splitter->converted);
    return value != NULL;
}

bool entry_splitter_next(struct entry_splitter *splitter, struct bytes *line) {
    if (splitter->mode == SPLIT_LINES)
        return next_line(splitter, line);
    if (splitter->mode == SPLIT_UNSEPARATED)
        return next_unseparated(splitter, line);
    while (!splitter->pending.length) {
        buffer_set_length(&splitter->converted, 0);
        bool found = splitter->mode == SPLIT_JSON ? add_json_value(splitter) : add_record(splitter);
        if (!found)
            return false;
        splitter->pending = buffer_bytes(&splitter->converted);
    }
    *line = bytes_cut(&splitter->pending, '\n');
    return true;
}

struct error *entry_splitter_close(struct entry_splitter *splitter) {
    buffer_free(&splitter->header);
    buffer_free(&splitter->converted);
    return json_stream_error(&splitter->json);
}
