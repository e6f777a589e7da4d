/* bundle/io: buffered input streams, and the filters that stack on them: gzip, and encoding for text.
 *
 * A stream pulls bytes from a source (a file, memory, an archive member or another stream) and supports lookahead.
 * An error ends the stream early, so read to the end and then call stream_error.
 * The bytes that a function returns are valid until the next call on that stream. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/limit.h"

struct stream;

struct stream_source {
    /* Reads up to `size` bytes and sets `length`, which starts as 0 and stays 0 at the end. It may return both bytes
     * and an error. */
    struct error *(*read)(void *state, char *dest, size_t size, size_t *length);
    void (*close)(void *state);             /* optional */
    void (*enable_read_ahead)(void *state); /* optional */
};

struct stream *stream_new(const struct stream_source *source, void *state);

/* `bytes` and `fd` are borrowed. */
struct stream *stream_from_bytes(struct bytes bytes);
struct stream *stream_from_fd(int fd);

/* The error message includes the path. */
struct error *stream_open(const char *path, struct stream **stream) MUST_USE;

void stream_free(struct stream *stream);
DEFINE_AUTO(stream, stream_free)

/* Returns the buffered bytes without consuming them: at least `min_length`, unless the stream ends first. */
struct bytes stream_peek(struct stream *stream, size_t min_length);

/* Returns the rest of the stream without consuming it, if that is exactly `length` bytes and has no error.
 * Otherwise the result is empty. */
struct bytes stream_peek_exactly(struct stream *stream, size_t length);

/* Consumes bytes that stream_peek has returned. */
void stream_skip(struct stream *stream, size_t length);

/* Consumes and returns whatever is buffered, reading if nothing is. The result is empty only at the end. */
struct bytes stream_chunk(struct stream *stream);

/* Consumes a line, and returns it without its LF or CRLF, truncated at LIMIT_LINE_SIZE. Returns false at the end. */
bool stream_line(struct stream *stream, struct bytes *line);

/* Consumes the rest of the stream, and fails if that is longer than `max_length`. If the stream itself fails, `rest`
 * holds the bytes before the error. */
struct error *stream_read_all(struct stream *stream, size_t max_length, struct bytes *rest) MUST_USE;

/* Like stream_read_all, with an error that says how to raise the limit. */
struct error *stream_read_all_within(enum limit limit, struct stream *stream, struct bytes *rest) MUST_USE;

/* Returns to the system the memory of a part of stream_read_all's result. That part must not be read again. */
void stream_release(struct stream *stream, struct bytes part);

/* Lets the source read ahead on another thread. The caller promises to read the whole stream, and not to touch the
 * stream that this one filters. */
void stream_enable_read_ahead(struct stream *stream);

/* Consumes and discards the rest of the stream. */
void stream_drain(struct stream *stream);

/* Calls `observer` with the bytes that are buffered now, then with each chunk that is read, and with an empty one at
 * the end. If it returns an error, the stream ends with that error. A stream has at most one observer. */
typedef struct error *stream_observer(void *context, struct bytes chunk);
void stream_set_observer(struct stream *stream, stream_observer *observer, void *context);

/* How many bytes have been consumed. */
uint64_t stream_offset(const struct stream *stream);

/* A copy of the error that ended the stream, or NULL. */
struct error *stream_error(const struct stream *stream) MUST_USE;
