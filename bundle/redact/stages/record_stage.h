/* The stage for a binary format that is a header and then a sequence of records. It collects input until a record is
 * complete, and has the format mask that in place. */
#pragma once

#include "base/cursor.h"
#include "redact/stages/stage.h"

struct record_format {
    /* Consumes the header, which is complete because the first chunk is what identified the format. */
    void (*read_header)(void *state, struct cursor *in);
    /* Consumes one record, which starts at `offset` in the file, and masks its strings. Returns false if the bytes are
     * not a record. An incomplete one sets the cursor's `overrun`, and is offered again when there is more. */
    bool (*mask_record)(void *state, struct redactor *redactor, struct cursor *in, uint64_t offset);
    void (*free_state)(void *state);
    size_t max_record_size;
    stage_constructor *new_fallback; /* takes over at the first byte that is not part of a record */
};

/* The stage owns `state`. */
struct stage *record_stage_new(struct stage_output output, const struct record_format *format, void *state);
