#include "io/stream.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/limit.h"
#include "base/vec.h"
#include "os/file_open.h"

enum { READ_SIZE = 64 << 10 };

struct stream {
    const struct stream_source *source;
    void *state;
    char *storage;
    size_t capacity;
    struct bytes ahead; /* read from the source and not yet taken */
    uint64_t offset;
    bool ended;
    bool inside_long_line;
    struct error *failure;
    stream_observer *watcher;
    void *watcher_context;
};

struct stream *stream_new(const struct stream_source *source, void *state) {
    struct stream *stream = xmalloc(sizeof *stream);
    *stream = (struct stream){.source = source, .state = state, .ahead = bytes_of("")};
    return stream;
}

struct stream *stream_from_bytes(struct bytes bytes) {
    struct stream *stream = stream_new(NULL, NULL);
    stream->ahead = bytes.length ? bytes : bytes_of("");
    stream->ended = true;
    return stream;
}

struct fd_source {
    int descriptor;
    bool owned;
};

static struct error *file_read(void *state, char *into, size_t room, size_t *length) {
    const struct fd_source *file = state;
    ssize_t got = 0;
    do
        got = read(file->descriptor, into, room);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return error_from_errno(errno, "reading failed");
    *length = (size_t)got;
    return NULL;
}

static void file_close(void *state) {
    struct fd_source *file = state;
    if (file->owned)
        close(file->descriptor);
    free(file);
}

static struct stream *file_stream(int descriptor, bool owned) {
    static const struct stream_source source = {.read = file_read, .close = file_close};
    struct fd_source *file = xmalloc(sizeof *file);
    *file = (struct fd_source){descriptor, owned};
    return stream_new(&source, file);
}

struct stream *stream_from_fd(int descriptor) {
    return file_stream(descriptor, false);
}

struct error *stream_open(const char *path, struct stream **stream) {
    int descriptor = file_open_readonly(path, 0);
    if (descriptor < 0)
        return error_from_errno(errno, "%s", path);
    *stream = file_stream(descriptor, true);
    return NULL;
}

void stream_free(struct stream *stream) {
    if (!stream)
        return;
    if (stream->source && stream->source->close)
        stream->source->close(stream->state);
    error_free(stream->failure);
    free(stream->storage);
    free(stream);
}

static void show_watcher(struct stream *stream, struct bytes arrived) {
    struct error *err = stream->watcher ? stream->watcher(stream->watcher_context, arrived) : NULL;
    if (!err)
        return;
    error_free(stream->failure);
    stream->failure = err;
    stream->ended = true;
}

void stream_set_observer(struct stream *stream, stream_observer *watcher, void *context) {
    stream->watcher = watcher;
    stream->watcher_context = context;
    if (stream->ahead.length)
        show_watcher(stream, stream->ahead);
}

static void read_more(struct stream *stream) {
    size_t held = stream->ahead.length;
    if (held && stream->ahead.data != stream->storage)
        memmove(stream->storage, stream->ahead.data, held);
    stream->storage = vec_grow(stream->storage, &stream->capacity, held + READ_SIZE, 1);
    size_t length = 0;
    stream->failure = stream->source->read(stream->state, stream->storage + held, READ_SIZE, &length);
    stream->ended = stream->failure || length == 0;
    stream->ahead = (struct bytes){stream->storage, held + length};
    show_watcher(stream, bytes_skip(stream->ahead, held));
}

struct bytes stream_peek(struct stream *stream, size_t wanted) {
    while (stream->ahead.length < wanted && !stream->ended)
        read_more(stream);
    return stream->ahead;
}

void stream_skip(struct stream *stream, size_t length) {
    stream->offset += MIN(length, stream->ahead.length);
    stream->ahead = bytes_skip(stream->ahead, length);
}

struct bytes stream_chunk(struct stream *stream) {
    struct bytes chunk = stream_peek(stream, 1);
    stream_skip(stream, chunk.length);
    return chunk;
}

void stream_enable_read_ahead(struct stream *stream) {
    if (!stream->ended && stream->source->enable_read_ahead)
        stream->source->enable_read_ahead(stream->state);
}

void stream_drain(struct stream *stream) {
    while (stream_chunk(stream).length)
        continue;
}

static void skip_rest_of_line(struct stream *stream) {
    for (struct bytes ahead; stream->inside_long_line && (ahead = stream_peek(stream, 1)).length;) {
        const char *newline = memchr(ahead.data, '\n', ahead.length);
        if (!strchr("\r\n", ahead.data[0]))
            limit_note_truncation(LIMIT_LINE_SIZE);
        stream_skip(stream, newline ? (size_t)(newline - ahead.data) + 1 : ahead.length);
        stream->inside_long_line = !newline;
    }
}

bool stream_line(struct stream *stream, struct bytes *line) {
    skip_rest_of_line(stream);
    const char *newline = NULL;
    struct bytes ahead;
    for (size_t searched = 0;; searched = ahead.length) {
        ahead = bytes_prefix(stream_peek(stream, searched + 1), limit_value(LIMIT_LINE_SIZE));
        if (ahead.length == searched || (newline = memchr(ahead.data + searched, '\n', ahead.length - searched)))
            break;
    }
    *line = newline ? bytes_prefix(ahead, (size_t)(newline - ahead.data)) : ahead;
    stream_skip(stream, line->length + (newline != NULL));
    stream->inside_long_line = !newline;
    if (line->length && line->data[line->length - 1] == '\r')
        line->length--;
    return ahead.length > 0;
}

struct error *stream_read_all(struct stream *stream, size_t limit, struct bytes *rest) {
    *rest = stream_peek(stream, limit + 1);
    if (rest->length > limit) {
        rest->length = 0;
        return error_new("it is larger than %zu MiB, the most that is read of this kind of file", limit >> 20);
    }
    stream_skip(stream, rest->length);
    return stream_error(stream);
}

void stream_release(struct stream *stream, struct bytes part) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    part = bytes_skip(part, -(uintptr_t)part.data % page);
    if (stream->storage && part.length >= page)
        madvise((void *)part.data, part.length - part.length % page, MADV_DONTNEED);
}

uint64_t stream_offset(const struct stream *stream) {
    return stream->offset;
}

struct error *stream_error(const struct stream *stream) {
    return stream->failure ? error_new("%s", error_message(stream->failure)) : NULL;
}

struct error *stream_read_all_within(enum limit limit, struct stream *stream, struct bytes *rest) {
    if (stream_peek(stream, limit_value(limit) + 1).length <= limit_value(limit))
        return stream_read_all(stream, limit_value(limit), rest);
    *rest = bytes_of("");
    return limit_error(limit, "it is too large");
}
