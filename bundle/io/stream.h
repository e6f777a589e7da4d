/* Bytes pulled from a file, memory, an archive's member or a filter, with look-ahead.
 * A failure ends the stream early: read to the end, then ask stream_error.
 * Bytes that a call returns are borrowed until the next call on the stream. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/limit.h"

struct stream;

struct stream_source {
    /* Fills up to `room` bytes and says how many; none means the end. Bytes may come with an error. */
    struct error *(*read)(void *state, char *into, size_t room, size_t *length);
    void (*close)(void *state); /* optional, as is the next */
    void (*enable_read_ahead)(void *state);
};

struct stream *stream_new(const struct stream_source *source, void *state);

/* `bytes` and `descriptor` are borrowed. */
struct stream *stream_from_bytes(struct bytes bytes);
struct stream *stream_from_fd(int descriptor);

/* The error names the path. */
struct error *stream_open(const char *path, struct stream **stream) MUST_USE;

void stream_free(struct stream *stream);
DEFINE_AUTO(stream, stream_free)

/* What comes next, left in place: at least `wanted` bytes, unless the stream ends first. */
struct bytes stream_peek(struct stream *stream, size_t wanted);

/* Passes over bytes that stream_peek has shown. */
void stream_skip(struct stream *stream, size_t length);

/* Takes whatever is at hand. It is empty only at the end. */
struct bytes stream_chunk(struct stream *stream);

/* Takes a line, without its LF or CRLF and cut at LIMIT_LINE_SIZE. False at the end. */
bool stream_line(struct stream *stream, struct bytes *line);

/* Takes all that is left. With the stream's own error, `rest` still holds what came before it. */
struct error *stream_read_all(struct stream *stream, size_t limit, struct bytes *rest) MUST_USE;

/* Says that this part of what stream_read_all gave won't be looked at again, so its memory can go back to the system.
 */
void stream_release(struct stream *stream, struct bytes part);

/* Says that all of it will be read, and that nobody else will touch the stream that it is made from, so that its
 * source may work ahead on a second thread. */
void stream_enable_read_ahead(struct stream *stream);

/* Passes over all that is left. */
void stream_drain(struct stream *stream);

/* Shows `watcher` all that has not been taken yet, each piece as it arrives, and no bytes at the end. An error from it
 * ends the stream, in place of any other. A stream has one watcher at most. */
typedef struct error *stream_observer(void *context, struct bytes arrived);
void stream_set_observer(struct stream *stream, stream_observer *watcher, void *context);

/* How many bytes have been taken. */
uint64_t stream_offset(const struct stream *stream);

/* Why the stream ended early, as the caller's own copy; NULL if it has not. */
struct error *stream_error(const struct stream *stream) MUST_USE;

/* As stream_read_all, with a refusal that names the limit. */
struct error *stream_read_all_within(enum limit limit, struct stream *stream, struct bytes *rest) MUST_USE;
