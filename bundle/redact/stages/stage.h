/* The stages of a filter. A stage takes the bytes of one format in chunks, and writes them redacted to its sink.
 *
 * sniff_stage detects the format and starts the stage for it. Stages nest: gzip_stage feeds what it inflates to another
 * sniff_stage, and utf16_stage feeds a text_stage. The stages for profiles and traces parse just enough to find the
 * strings, and fall back to a generic stage at the first byte that they can't parse, so nothing passes unscanned. The
 * two for traces share record_stage.h. */
#pragma once

#include "base/buffer.h"
#include "redact/scan/redactor_state.h"

struct stage_output {
    struct redactor *redactor;
    redact_sink *sink;
    void *context;
    unsigned depth; /* how many layers of gzip enclose this stage */
};

/* The first member of each stage's own struct. */
struct stage {
    struct error *(*write)(struct stage *stage, struct bytes chunk);
    struct error *(*finish)(struct stage *stage);
    void (*free)(struct stage *stage);
    struct stage_output output;
};

static inline struct error *stage_write(struct stage *stage, struct bytes chunk) {
    return stage->write(stage, chunk);
}

/* Flushes what the stage has buffered. */
static inline struct error *stage_finish(struct stage *stage) {
    return stage->finish(stage);
}

static inline void stage_free(struct stage *stage) {
    if (stage)
        stage->free(stage);
}
DEFINE_AUTO(stage, stage_free)

/* Writes redacted bytes to the stage's sink. */
static inline struct error *stage_emit(struct stage *stage, struct bytes chunk) {
    if (chunk.length == 0)
        return NULL;
    return stage->output.sink(stage->output.context, chunk);
}

/* Removes the first `length` bytes from a stage's buffer. */
static inline void stage_discard(struct buffer *pending, size_t length) {
    if (length)
        memmove(pending->data, pending->data + length, pending->length - length);
    buffer_set_length(pending, pending->length - length);
}

struct stage *sniff_stage_new(struct stage_output output);
struct stage *text_stage_new(struct stage_output output);
struct stage *pprof_stage_new(struct stage_output output);
struct stage *go_trace_stage_new(struct stage_output output);
struct stage *nettrace_stage_new(struct stage_output output);

typedef struct stage *stage_constructor(struct stage_output output);

/* Both write gzip. The first also reads gzip. `new_content_stage` makes the stage that redacts the plain bytes. */
struct stage *gzip_stage_new(struct stage_output output, stage_constructor *new_content_stage);
struct stage *deflate_stage_new(struct stage_output output, stage_constructor *new_content_stage);

/* Finishes a deflate stage whose input was truncated, and returns an error that says so. The output has everything so
 * far, but no trailer, which would make it look complete. */
struct error *deflate_stage_finish_truncated(struct stage *stage);

/* The first `offset` bytes are passed through, and the code units start after them. */
struct stage *utf16_stage_new(struct stage_output output, bool big_endian, size_t offset);

struct stage *binary_stage_new(struct stage_output output);

/* Whether a file that starts with `head` has that format. */
bool pprof_stage_matches(struct bytes head);
bool go_trace_stage_matches(struct bytes head);
bool nettrace_stage_matches(struct bytes head);

/* Masks one complete string in place, such as a label in a binary format. Returns whether it has changed. */
bool text_stage_mask(struct redactor *redactor, char *text, size_t length);

/* The same for little-endian UTF-16. */
void utf16_stage_mask(struct redactor *redactor, char *text, size_t length);
