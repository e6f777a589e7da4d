#include "io/encoding.h"

#include <errno.h>
#include <iconv.h>

enum { LOOK_AHEAD = 16 << 10, LONGEST_CHARACTER = 4 };

static const struct {
    struct bytes mark;
    const char *name;
} encodings[] = {
    {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
    {{"\xff\xfe", 2}, "UTF-16LE"},
    {{"\xfe\xff", 2}, "UTF-16BE"},
};

struct iconv_decoder {
    struct stream *in;
    const char *name;
    iconv_t converter;
};

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

static struct error *decoder_read(void *state, char *into, size_t room, size_t *length) {
    struct iconv_decoder *decoder = state;
    if (!is_open(decoder->converter))
        return error_new("this system can't decode %s; save the file as UTF-8", decoder->name);
    struct bytes ahead = stream_peek(decoder->in, LONGEST_CHARACTER);
    if (ahead.length == 0)
        return stream_error(decoder->in);
    char *from = (char *)ahead.data;
    size_t unread = ahead.length;
    size_t unused = room;
    iconv(decoder->converter, &from, &unread, &into, &unused);
    bool cut_off = errno == EINVAL;
    stream_skip(decoder->in, ahead.length - unread);
    *length = room - unused;
    if (*length)
        return NULL;
    return cut_off ? error_new("the text is cut off inside a %s character", decoder->name)
                   : error_new("the text stops being %s part of the way through; save it as UTF-8", decoder->name);
}

static void decoder_close(void *state) {
    struct iconv_decoder *decoder = state;
    if (is_open(decoder->converter))
        iconv_close(decoder->converter);
    free(decoder);
}

struct bytes encoding_skip_bom(struct bytes text) {
    bytes_consume(&text, UTF8_BOM);
    return text;
}

struct stream *encoding_decode(struct stream *in) {
    static const struct stream_source source = {.read = decoder_read, .close = decoder_close};
    struct bytes head = stream_peek(in, LONGEST_CHARACTER);
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        if (!bytes_equal(bytes_prefix(head, encodings[i].mark.length), encodings[i].mark))
            continue;
        stream_skip(in, encodings[i].mark.length);
        struct iconv_decoder *decoder = xmalloc(sizeof *decoder);
        *decoder = (struct iconv_decoder){in, encodings[i].name, iconv_open("UTF-8", encodings[i].name)};
        return stream_new(&source, decoder);
    }
    stream_skip(in, head.length - encoding_skip_bom(head).length);
    return NULL;
}

struct newline_filter {
    struct stream *in;
    bool cr_alone;
};

static struct error *mender_read(void *state, char *into, size_t room, size_t *length) {
    const struct newline_filter *mender = state;
    while (*length == 0) {
        struct bytes ahead = bytes_prefix(stream_peek(mender->in, 1), room);
        if (ahead.length == 0)
            return stream_error(mender->in);
        for (size_t i = 0; i < ahead.length; i++) {
            if (ahead.data[i] != '\r')
                into[(*length)++] = ahead.data[i];
            else if (mender->cr_alone)
                into[(*length)++] = '\n';
        }
        stream_skip(mender->in, ahead.length);
    }
    return NULL;
}

struct stream *encoding_normalize_newlines(struct stream *in) {
    static const struct stream_source source = {.read = mender_read, .close = free};
    struct bytes head = bytes_prefix(stream_peek(in, LOOK_AHEAD), LOOK_AHEAD);
    if (!memchr(head.data, '\r', head.length) || !encoding_is_text(head))
        return NULL;
    struct newline_filter *mender = xmalloc(sizeof *mender);
    *mender = (struct newline_filter){in, !memchr(head.data, '\n', head.length)};
    return stream_new(&source, mender);
}

bool encoding_is_text(struct bytes head) {
    for (size_t i = 0; i < head.length; i++) {
        unsigned char byte = (unsigned char)head.data[i];
        if (byte < '\a' || (byte > '\r' && byte < '\x1a') || (byte > '\x1b' && byte < ' '))
            return false;
    }
    return true;
}
