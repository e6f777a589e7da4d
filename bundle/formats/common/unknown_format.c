#include "formats/common/unknown_format.h"

#include "base/text.h"
#include "io/encoding.h"

enum { SHORT_TEXT_BYTES = 512, MAX_QUOTED_CHARACTERS = 160 };

static const struct {
    const char *start, *description;
} signatures[] = {
    {"\177ELF", "it is a program or a core file; a program that names a profile's addresses goes after --binary"},
    {"PERFILE2", "it is a perf.data, which this build can't read; give the output of `perf script`"},
    {"2ELIFREP", "it is a big-endian perf.data; run `perf script` on it where it was made, and give that output"},
    {"7z\xbc\xaf", "it is a 7-Zip archive; unpack it and give the folder"},
    {"Rar!\x1a", "it is a RAR archive; unpack it and give the folder"},
    {"\x04\x22\x4d\x18", "it is compressed with LZ4; unpack it first"},
    {"-----BEGIN PGP MESSAGE", "it is encrypted with PGP; decrypt it first"},
    {"age-encryption.org/", "it is encrypted with age; decrypt it first"},
    {"version https://git-lfs", "it is a Git LFS pointer; fetch the file that it stands for"},
    {"%PDF-", "it is a PDF document"},
    {"\x89PNG", "it is a picture"},
    {"\xff\xd8\xff", "it is a picture"},
    {"GIF8", "it is a picture"},
    {"<svg", "it is a picture"},
    {"<?xml", "it is an XML document or a picture"},
    {"<!DOCTYPE html", "it is a web page"},
    {"<!doctype html", "it is a web page"},
    {"<html", "it is a web page"},
};

const char *unknown_format_quote(struct arena *arena, struct bytes text) {
    AUTO_BUFFER line = {0};
    for (struct bytes word = bytes_word(&text); word.length && line.length < SHORT_TEXT_BYTES;
         word = bytes_word(&text)) {
        if (line.length)
            buffer_add_byte(&line, ' ');
        buffer_add(&line, bytes_prefix(word, 2 * SHORT_TEXT_BYTES));
    }
    struct bytes rest = buffer_bytes(&line);
    for (size_t i = 0; i < MAX_QUOTED_CHARACTERS && rest.length; i++)
        text_next_char(&rest);
    AUTO_BUFFER visible = {0};
    text_add_escaped(&visible, bytes_prefix(buffer_bytes(&line), line.length - rest.length));
    return arena_printf(arena, "\"%s%s\"", buffer_text(&visible), rest.length ? "..." : "");
}

/* ASCII in UTF-16 has a zero in every other byte. */
static bool is_utf16_without_bom(struct bytes head) {
    enum { CHECKED_BYTES = 32 };
    if (head.length < CHECKED_BYTES)
        return false;
    for (size_t i = 1; i < CHECKED_BYTES; i++)
        if (!head.data[i] == !head.data[i - 1])
            return false;
    return true;
}

const char *unknown_format_describe(struct arena *arena, struct bytes head) {
    struct bytes text = bytes_trim(head);
    if (text.length == 0)
        return "it is empty";
    if (bytes_starts_with(text, "<") && bytes_contains(text, "<html") && bytes_contains(text, "<title>")) {
        struct bytes rest = bytes_skip(text, (size_t)bytes_find(text, "<title>") + strlen("<title>"));
        return arena_printf(arena, "it is a web page with the title %s",
                            unknown_format_quote(arena, bytes_cut(&rest, '<')));
    }
    if (bytes_equal(bytes_prefix(head, 4), (struct bytes){"FLR\0", 4}))
        return "it is a Java Flight Recorder file; convert it with async-profiler's `jfrconv --cpu -o collapsed "
               "FILE.jfr cpu.txt`, and give that output";
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (bytes_starts_with(text, signatures[i].start))
            return signatures[i].description;
    if (is_utf16_without_bom(head))
        return "it seems to be UTF-16 text without a byte-order mark; save it as UTF-8";
    if (!encoding_is_text(text))
        return "it is binary data in no known format";
    if (text.length > SHORT_TEXT_BYTES)
        return "it is text in no known format";
    return arena_printf(arena, "it holds only the text %s", unknown_format_quote(arena, text));
}
