/* Holds a file's first bytes until they say what it is: a first line of plain text, or HEAD_SIZE of anything. */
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

/* Passing these on would pass on whatever secrets they hold. */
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

static bool has_text_line(struct bytes head) {
    struct bytes text = bytes_skip(ascii_span(head, is_text_byte), MIN_LINE_LENGTH);
    return memchr(text.data, '\n', text.length) && !bytes_starts_with(head, "BZh") &&
           !bytes_starts_with(head, "\x28\xb5");
}

/* By its byte order mark, or by the zero that is half of each ASCII character. */
static bool is_utf16(struct bytes head, bool big_endian) {
    if (bytes_starts_with(head, big_endian ? UTF16BE_BOM : UTF16LE_BOM))
        return true;
    size_t ascii = 0;
    for (size_t i = 0; i + 1 < head.length; i += 2)
        ascii += head.data[i + !big_endian] == '\0' && is_text_byte(head.data[i + big_endian]);
    return ascii >= 4 && ascii * 8 >= head.length * 3;
}

static struct error *choose(struct bytes head, struct stage_output output, struct stage **chosen) {
    bool is_text = has_text_line(head) || ascii_all(head, is_text_byte);
    for (const struct archive_magic *row = archive_magics; !is_text && row < archive_magics + COUNT_OF(archive_magics);
         row++) {
        if (bytes_starts_with(bytes_skip(head, row->offset), row->magic))
            return error_new("it is %s, which can't be checked for secrets; unpack it first", row->name);
    }
    if (gzip_has_magic(head) && (size_t)output.depth >= limit_value(LIMIT_NESTING))
        return limit_error(LIMIT_NESTING, "it is compressed too many times over");
    if (is_text)
        *chosen = text_stage_new(output);
    else if (gzip_has_magic(head))
        *chosen = gzip_stage_new(output);
    else if (go_trace_stage_matches(head))
        *chosen = go_trace_stage_new(output);
    else if (nettrace_stage_matches(head))
        *chosen = nettrace_stage_new(output);
    else if (is_utf16(head, false) || is_utf16(head, true))
        *chosen = utf16_stage_new(output, !is_utf16(head, false), 0);
    else
        *chosen = pprof_stage_matches(head) ? pprof_stage_new(output) : binary_stage_new(output);
    return NULL;
}

static struct error *start(struct sniff_stage *sniff) {
    struct bytes head = {sniff->head, sniff->length};
    struct error *err = choose(head, sniff->stage.output, &sniff->chosen);
    return sniff->chosen ? sniff->chosen->write(sniff->chosen, head) : err;
}

static struct error *sniff_write(struct stage *stage, struct bytes chunk) {
    struct sniff_stage *sniff = (struct sniff_stage *)stage;
    struct error *err = NULL;
    if (!sniff->chosen && chunk.length) {
        struct bytes taken = bytes_prefix(chunk, HEAD_SIZE - sniff->length);
        memcpy(sniff->head + sniff->length, taken.data, taken.length);
        sniff->length += taken.length;
        chunk = bytes_skip(chunk, taken.length);
        if (sniff->length == HEAD_SIZE || has_text_line((struct bytes){sniff->head, sniff->length}))
            err = start(sniff);
    }
    return err || !sniff->chosen ? err : sniff->chosen->write(sniff->chosen, chunk);
}

static struct error *sniff_finish(struct stage *stage) {
    struct sniff_stage *sniff = (struct sniff_stage *)stage;
    struct error *err = sniff->chosen ? NULL : start(sniff);
    return err || !sniff->chosen ? err : sniff->chosen->finish(sniff->chosen);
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
