/* Detects a file's format and starts the stage for it. It buffers the first line of text, or else HEAD_SIZE bytes. */
#include "base/ascii.h"
#include "base/limit.h"
#include "io/encoding.h"
#include "io/gzip.h"
#include "redact/stages/stage.h"

enum { HEAD_SIZE = 512, MIN_LINE_LENGTH = 4 };

struct sniff_stage {
    struct stage stage;
    struct stage *chosen;
    char head[HEAD_SIZE];
    size_t length;
};

/* These formats are refused, since copying them would copy any secrets inside. */
static const struct archive_magic {
    const char *name;
    size_t offset;
    const char *magic;
} archive_magics[] = {
    {"a zip archive", 0, "PK\x03\x04"},  {"zstd data", 0, "\x28\xb5\x2f\xfd"},
    {"xz data", 0, "\xfd\x37zXZ"},       {"bzip2 data", 4, "1AY&SY"},
    {"lz4 data", 0, "\x04\x22\x4d\x18"}, {"a 7-Zip archive", 0, "7z\xbc\xaf\x27\x1c"},
    {"a tar archive", 257, "ustar"},
};

static bool is_text_byte(char c) {
    return !ascii_is_control(c) || ascii_is_one_of(c, "\n\r\f\x1b");
}

/* Whether `head` starts with a complete line of text. The headers of bzip2 and zstd can look like one. */
static bool has_text_line(struct bytes head) {
    struct bytes text = bytes_skip(ascii_span(head, is_text_byte), MIN_LINE_LENGTH);
    return memchr(text.data, '\n', text.length) && !bytes_starts_with(head, "BZh") &&
           !bytes_starts_with(head, "\x28\xb5");
}

/* UTF-16 has a byte-order mark, or else three quarters of its code units are ASCII. */
static bool is_utf16(struct bytes head, bool big_endian) {
    if (bytes_starts_with(head, big_endian ? UTF16BE_BOM : UTF16LE_BOM))
        return true;
    size_t high = big_endian ? 0 : 1;
    size_t low = 1 - high;
    size_t ascii_units = 0;
    for (size_t i = 0; i + 1 < head.length; i += 2) {
        if (head.data[i + high] == '\0' && is_text_byte(head.data[i + low]))
            ascii_units++;
    }
    return ascii_units >= 4 && ascii_units * 8 >= head.length * 3;
}

static struct stage *new_stage_for_binary(struct bytes head, struct stage_output output) {
    if (gzip_has_magic(head))
        return gzip_stage_new(output, sniff_stage_new);
    if (go_trace_stage_matches(head))
        return go_trace_stage_new(output);
    if (nettrace_stage_matches(head))
        return nettrace_stage_new(output);
    if (is_utf16(head, false))
        return utf16_stage_new(output, false, 0);
    if (is_utf16(head, true))
        return utf16_stage_new(output, true, 0);
    if (pprof_stage_matches(head))
        return pprof_stage_new(output);
    return binary_stage_new(output);
}

static struct error *check_supported(struct bytes head, unsigned depth) {
    for (size_t i = 0; i < COUNT_OF(archive_magics); i++) {
        const struct archive_magic *format = &archive_magics[i];
        if (bytes_starts_with(bytes_skip(head, format->offset), format->magic))
            return error_new("it is %s, which can't be checked for secrets; unpack it first", format->name);
    }
    if (gzip_has_magic(head) && (size_t)depth >= limit_value(LIMIT_NESTING))
        return limit_error(LIMIT_NESTING, "it is compressed too many times over");
    return NULL;
}

static struct error *choose_stage(struct sniff_stage *sniff) {
    struct bytes head = {sniff->head, sniff->length};
    struct stage_output output = sniff->stage.output;
    if (has_text_line(head) || ascii_all(head, is_text_byte)) {
        sniff->chosen = text_stage_new(output);
    } else {
        struct error *err = check_supported(head, output.depth);
        if (err)
            return err;
        sniff->chosen = new_stage_for_binary(head, output);
    }
    return stage_write(sniff->chosen, head);
}

static struct error *sniff_write(struct stage *stage, struct bytes chunk) {
    struct sniff_stage *sniff = (struct sniff_stage *)stage;
    if (sniff->chosen)
        return stage_write(sniff->chosen, chunk);
    if (chunk.length == 0)
        return NULL;
    struct bytes start = bytes_prefix(chunk, HEAD_SIZE - sniff->length);
    memcpy(sniff->head + sniff->length, start.data, start.length);
    sniff->length += start.length;
    if (sniff->length < HEAD_SIZE && !has_text_line((struct bytes){sniff->head, sniff->length}))
        return NULL;
    struct error *err = choose_stage(sniff);
    if (err)
        return err;
    return stage_write(sniff->chosen, bytes_skip(chunk, start.length));
}

static struct error *sniff_finish(struct stage *stage) {
    struct sniff_stage *sniff = (struct sniff_stage *)stage;
    if (!sniff->chosen) {
        struct error *err = choose_stage(sniff);
        if (err)
            return err;
    }
    return stage_finish(sniff->chosen);
}

static void sniff_free(struct stage *stage) {
    stage_free(((struct sniff_stage *)stage)->chosen);
    free(stage);
}

struct stage *sniff_stage_new(struct stage_output output) {
    struct sniff_stage *sniff = xcalloc(1, sizeof *sniff);
    sniff->stage = (struct stage){sniff_write, sniff_finish, sniff_free, output};
    return &sniff->stage;
}
