#include "io/stream.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"
#include "os/file_open.h"

enum { READ_SIZE = 64 << 10 };

struct stream {
    const struct stream_source *source; /* NULL for a stream over memory */
    void *state;
    char *storage;
    size_t capacity;
    struct bytes buffered; /* read from the source and not yet consumed */
    uint64_t offset;
    bool at_eof;            /* the source has no more */
    bool in_truncated_line; /* stream_line returned a line without reaching its newline */
    struct error *err;
    stream_observer *observer;
    void *observer_context;
};

struct stream *stream_new(const struct stream_source *source, void *state) {
    struct stream *stream = xmalloc(sizeof *stream);
    *stream = (struct stream){.source = source, .state = state, .buffered = bytes_of("")};
    return stream;
}

struct stream *stream_from_bytes(struct bytes bytes) {
    struct stream *stream = stream_new(NULL, NULL);
    if (bytes.length)
        stream->buffered = bytes;
    stream->at_eof = true;
    return stream;
}

struct fd_source {
    int fd;
    bool owns_fd;
};

static struct error *fd_source_read(void *state, char *dest, size_t size, size_t *length) {
    const struct fd_source *source = state;
    ssize_t result = 0;
    do
        result = read(source->fd, dest, size);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return error_from_errno(errno, "reading failed");
    *length = (size_t)result;
    return NULL;
}

static void fd_source_close(void *state) {
    struct fd_source *source = state;
    if (source->owns_fd)
        close(source->fd);
    free(source);
}

static struct stream *new_fd_stream(int fd, bool owns_fd) {
    static const struct stream_source source = {.read = fd_source_read, .close = fd_source_close};
    struct fd_source *state = xmalloc(sizeof *state);
    *state = (struct fd_source){fd, owns_fd};
    return stream_new(&source, state);
}

struct stream *stream_from_fd(int fd) {
    return new_fd_stream(fd, false);
}

struct error *stream_open(const char *path, struct stream **stream) {
    int fd = file_open_readonly(path, 0);
    if (fd < 0)
        return error_from_errno(errno, "%s", path);
    *stream = new_fd_stream(fd, true);
    return NULL;
}

void stream_free(struct stream *stream) {
    if (!stream)
        return;
    if (stream->source && stream->source->close)
        stream->source->close(stream->state);
    error_free(stream->err);
    free(stream->storage);
    free(stream);
}

static void notify_observer(struct stream *stream, struct bytes chunk) {
    if (!stream->observer)
        return;
    struct error *err = stream->observer(stream->observer_context, chunk);
    if (!err)
        return;
    error_free(stream->err);
    stream->err = err;
    stream->at_eof = true;
}

void stream_set_observer(struct stream *stream, stream_observer *observer, void *context) {
    stream->observer = observer;
    stream->observer_context = context;
    if (stream->buffered.length)
        notify_observer(stream, stream->buffered);
}

static void read_more(struct stream *stream) {
    size_t old_length = stream->buffered.length;
    if (old_length && stream->buffered.data != stream->storage)
        memmove(stream->storage, stream->buffered.data, old_length);
    stream->storage = vec_grow(stream->storage, &stream->capacity, old_length + READ_SIZE, 1);
    size_t length = 0;
    stream->err = stream->source->read(stream->state, stream->storage + old_length, READ_SIZE, &length);
    stream->at_eof = stream->err || length == 0;
    stream->buffered = (struct bytes){stream->storage, old_length + length};
    notify_observer(stream, bytes_skip(stream->buffered, old_length));
}

struct bytes stream_peek(struct stream *stream, size_t min_length) {
    while (stream->buffered.length < min_length && !stream->at_eof)
        read_more(stream);
    return stream->buffered;
}

struct bytes stream_peek_exactly(struct stream *stream, size_t length) {
    struct bytes rest = stream_peek(stream, length + 1);
    if (rest.length != length || stream->err)
        return bytes_of("");
    return rest;
}

void stream_skip(struct stream *stream, size_t length) {
    stream->offset += MIN(length, stream->buffered.length);
    stream->buffered = bytes_skip(stream->buffered, length);
}

struct bytes stream_chunk(struct stream *stream) {
    struct bytes chunk = stream_peek(stream, 1);
    stream_skip(stream, chunk.length);
    return chunk;
}

void stream_enable_read_ahead(struct stream *stream) {
    if (!stream->at_eof && stream->source->enable_read_ahead)
        stream->source->enable_read_ahead(stream->state);
}

void stream_drain(struct stream *stream) {
    while (stream_chunk(stream).length)
        continue;
}

static void skip_rest_of_truncated_line(struct stream *stream) {
    while (stream->in_truncated_line) {
        struct bytes chunk = stream_peek(stream, 1);
        if (chunk.length == 0)
            return;
        /* A line that is exactly as long as the limit has lost nothing. */
        if (!strchr("\r\n", chunk.data[0]))
            limit_note_truncation(LIMIT_LINE_SIZE);
        const char *newline = memchr(chunk.data, '\n', chunk.length);
        if (newline) {
            chunk.length = (size_t)(newline - chunk.data) + 1;
            stream->in_truncated_line = false;
        }
        stream_skip(stream, chunk.length);
    }
}

/* Returns the next line with its newline, or without one if the stream or the limit ends it first. */
static struct bytes peek_line(struct stream *stream) {
    size_t searched = 0;
    for (;;) {
        struct bytes text = bytes_prefix(stream_peek(stream, searched + 1), limit_value(LIMIT_LINE_SIZE));
        if (text.length == searched)
            return text;
        const char *newline = memchr(text.data + searched, '\n', text.length - searched);
        if (newline)
            return (struct bytes){text.data, (size_t)(newline - text.data) + 1};
        searched = text.length;
    }
}

bool stream_line(struct stream *stream, struct bytes *line) {
    skip_rest_of_truncated_line(stream);
    *line = peek_line(stream);
    if (line->length == 0)
        return false;
    stream_skip(stream, line->length);
    if (line->data[line->length - 1] == '\n')
        line->length--;
    else
        stream->in_truncated_line = true;
    if (line->length && line->data[line->length - 1] == '\r')
        line->length--;
    return true;
}

struct error *stream_read_all(struct stream *stream, size_t max_length, struct bytes *rest) {
    *rest = stream_peek(stream, max_length + 1);
    if (rest->length > max_length) {
        rest->length = 0;
        return error_new("it is larger than %zu MiB, the most that is read of this kind of file", max_length >> 20);
    }
    stream_skip(stream, rest->length);
    return stream_error(stream);
}

struct error *stream_read_all_within(enum limit limit, struct stream *stream, struct bytes *rest) {
    size_t max_length = limit_value(limit);
    if (stream_peek(stream, max_length + 1).length <= max_length)
        return stream_read_all(stream, max_length, rest);
    *rest = bytes_of("");
    return limit_error(limit, "it is too large");
}

void stream_release(struct stream *stream, struct bytes part) {
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    size_t bytes_to_page_boundary = -(uintptr_t)part.data % page_size;
    part = bytes_skip(part, bytes_to_page_boundary);
    if (stream->storage && part.length >= page_size)
        madvise((void *)part.data, part.length - part.length % page_size, MADV_DONTNEED);
}

uint64_t stream_offset(const struct stream *stream) {
    return stream->offset;
}

struct error *stream_error(const struct stream *stream) {
    return error_copy(stream->err);
}
