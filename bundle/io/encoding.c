#include "io/encoding.h"

#include <errno.h>
#include <iconv.h>

enum { SNIFF_BYTES = 16 << 10, MAX_CHAR_BYTES = 4 };

/* UTF-32LE comes before UTF-16LE, whose mark is a prefix of its own. */
static const struct {
    struct bytes bom;
    const char *name;
} encodings[] = {
    {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
    {{UTF16LE_BOM, 2}, "UTF-16LE"},
    {{UTF16BE_BOM, 2}, "UTF-16BE"},
};

struct bytes encoding_skip_bom(struct bytes text) {
    bytes_consume(&text, UTF8_BOM);
    return text;
}

struct iconv_decoder {
    struct stream *in;
    const char *name;
    iconv_t converter;
};

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

static struct error *decoder_read(void *state, char *dest, size_t size, size_t *length) {
    struct iconv_decoder *decoder = state;
    if (!is_open(decoder->converter))
        return error_new("this system can't decode %s; save the file as UTF-8", decoder->name);
    struct bytes input = stream_peek(decoder->in, MAX_CHAR_BYTES);
    if (input.length == 0)
        return stream_error(decoder->in);
    char *source = (char *)input.data;
    size_t input_left = input.length;
    size_t output_left = size;
    iconv(decoder->converter, &source, &input_left, &dest, &output_left);
    bool truncated = errno == EINVAL;
    stream_skip(decoder->in, input.length - input_left);
    *length = size - output_left;
    if (*length)
        return NULL;
    if (truncated)
        return error_new("the text is cut off inside a %s character", decoder->name);
    return error_new("the text stops being %s part of the way through; save it as UTF-8", decoder->name);
}

static void decoder_close(void *state) {
    struct iconv_decoder *decoder = state;
    if (is_open(decoder->converter))
        iconv_close(decoder->converter);
    free(decoder);
}

struct stream *encoding_decode(struct stream *in) {
    static const struct stream_source source = {.read = decoder_read, .close = decoder_close};
    struct bytes head = stream_peek(in, MAX_CHAR_BYTES);
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (!bytes_equal(bytes_prefix(head, encodings[i].bom.length), encodings[i].bom))
            continue;
        stream_skip(in, encodings[i].bom.length);
        struct iconv_decoder *decoder = xmalloc(sizeof *decoder);
        *decoder = (struct iconv_decoder){in, encodings[i].name, iconv_open("UTF-8", encodings[i].name)};
        return stream_new(&source, decoder);
    }
    stream_skip(in, head.length - encoding_skip_bom(head).length);
    return NULL;
}

struct newline_filter {
    struct stream *in;
    bool cr_ends_lines; /* if so, CR becomes LF; otherwise it is dropped */
};

static struct error *newline_filter_read(void *state, char *dest, size_t size, size_t *length) {
    const struct newline_filter *filter = state;
    while (*length == 0) {
        struct bytes input = bytes_prefix(stream_peek(filter->in, 1), size);
        if (input.length == 0)
            return stream_error(filter->in);
        for (size_t i = 0; i < input.length; i++) {
            if (input.data[i] != '\r')
                dest[(*length)++] = input.data[i];
            else if (filter->cr_ends_lines)
                dest[(*length)++] = '\n';
        }
        stream_skip(filter->in, input.length);
    }
    return NULL;
}

struct stream *encoding_normalize_newlines(struct stream *in) {
    static const struct stream_source source = {.read = newline_filter_read, .close = free};
    struct bytes head = bytes_prefix(stream_peek(in, SNIFF_BYTES), SNIFF_BYTES);
    if (!memchr(head.data, '\r', head.length) || !encoding_is_text(head))
        return NULL;
    struct newline_filter *filter = xmalloc(sizeof *filter);
    *filter = (struct newline_filter){.in = in, .cr_ends_lines = !memchr(head.data, '\n', head.length)};
    return stream_new(&source, filter);
}

bool encoding_is_text(struct bytes head) {
    for (size_t i = 0; i < head.length; i++) {
        unsigned char byte = (unsigned char)head.data[i];
        if (byte < '\a' || (byte > '\r' && byte < '\x1a') || (byte > '\x1b' && byte < ' '))
            return false;
    }
    return true;
}

struct text_input *encoding_open_text(struct stream *in) {
    struct text_input *text = xmalloc(sizeof *text);
    text->decoded = encoding_decode(in);
    if (text->decoded)
        in = text->decoded;
    text->normalized = encoding_normalize_newlines(in);
    text->stream = text->normalized ? text->normalized : in;
    return text;
}

void encoding_close_text(struct text_input *text) {
    stream_free(text->normalized);
    stream_free(text->decoded);
    free(text);
}
