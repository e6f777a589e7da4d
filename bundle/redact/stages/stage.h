/* One step of a filter: it takes the bytes of one format, and hands them on redacted. Stages can feed one another. */
#pragma once

#include "base/buffer.h"
#include "redact/scan/redactor_state.h"

struct stage_output {
    struct redactor *redactor;
    redact_sink *sink;
    void *context;
    unsigned depth; /* of gzip around it */
};

/* The first member of each stage's own struct. */
struct stage {
    struct error *(*write)(struct stage *stage, struct bytes chunk);
    struct error *(*finish)(struct stage *stage);
    void (*free)(struct stage *stage);
    struct stage_output output;
};

static inline struct error *stage_emit(struct stage *stage, struct bytes chunk) {
    return chunk.length ? stage->output.sink(stage->output.context, chunk) : NULL;
}

static inline void stage_free(struct stage *stage) {
    if (stage)
        stage->free(stage);
}
DEFINE_AUTO(stage, stage_free)

/* Drops what a stage has dealt with from the front of its buffer. */
static inline void stage_discard(struct buffer *held, size_t length) {
    if (length)
        memmove(held->data, held->data + length, held->length - length);
    buffer_set_length(held, held->length - length);
}

/* Chooses one of the others by the first bytes. */
struct stage *sniff_stage_new(struct stage_output output);

struct stage *text_stage_new(struct stage_output output);
struct stage *gzip_stage_new(struct stage_output output);
struct stage *pprof_stage_new(struct stage_output output);
struct stage *go_trace_stage_new(struct stage_output output);
struct stage *nettrace_stage_new(struct stage_output output);

/* `offset` bytes come before the first code unit. */
struct stage *utf16_stage_new(struct stage_output output, bool big_endian, size_t offset);

/* For unknown binary formats: looks for 8-bit text, and for UTF-16 at even and odd offsets. */
struct stage *binary_stage_new(struct stage_output output);

bool pprof_stage_matches(struct bytes head);
bool go_trace_stage_matches(struct bytes head);
bool nettrace_stage_matches(struct bytes head);

/* Masks one whole string in place, such as a label inside a binary format. The first says if it has changed. */
bool text_stage_mask(struct redactor *redactor, char *text, size_t length);
void utf16_stage_mask(struct redactor *redactor, char *text, size_t length); /* little-endian */
