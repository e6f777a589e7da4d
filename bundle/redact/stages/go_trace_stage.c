/* In a Go execution trace, only strings are masked: what runtime/trace's Log, tasks and regions were given.
 * The layout is that of Go's internal/trace. From 1.22 on, batches without strings pass unread. */
#include "base/ascii.h"
#include "base/cursor.h"
#include "redact/stages/stage.h"

enum { HEADER_SIZE = 16, FIRST_BATCHED_VERSION = 22, MAX_RECORD_SIZE = 2 << 20 };
enum { OLD_STRING = 37, OLD_USER_LOG = 48, OLD_TYPES = 50, OLD_SIZED_ARGUMENTS = 3 };
enum { BATCH = 1, STRINGS = 4, STRING = 5, EXPERIMENTAL_BATCH = 49, END_OF_GENERATION = 52 };

struct go_trace_stage {
    struct stage stage;
    struct buffer pending;
    /* Passes over one record and masks its strings. False if it is none; one that is not whole overruns. */
    bool (*mask_record)(struct redactor *redactor, struct cursor *in);
    struct stage *fallback; /* takes over where the bytes stop being a trace */
};

bool go_trace_stage_matches(struct bytes head) {
    return head.length >= HEADER_SIZE && bytes_starts_with(head, "go 1.") &&
           bytes_contains(bytes_prefix(head, HEADER_SIZE), " trace") && head.data[HEADER_SIZE - 1] == '\0';
}

static void mask_string(struct redactor *redactor, struct cursor *in) {
    struct bytes text = cursor_bytes(in, cursor_varint(in));
    text_stage_mask(redactor, (char *)text.data, text.length);
}

static bool pass_old_event(struct redactor *redactor, struct cursor *in) {
    uint8_t first = *in->pos++;
    unsigned type = first & 0x3f, arguments = first >> 6;
    if (type == OLD_STRING) {
        cursor_varint(in);
    } else if (arguments == OLD_SIZED_ARGUMENTS) {
        cursor_bytes(in, cursor_varint(in));
    } else {
        for (unsigned i = 0; i <= arguments; i++)
            cursor_varint(in);
    }
    if (type == OLD_STRING || type == OLD_USER_LOG)
        mask_string(redactor, in);
    return type > 0 && type < OLD_TYPES;
}

static bool pass_batch(struct redactor *redactor, struct cursor *in) {
    uint8_t type = *in->pos++;
    if (type != BATCH && type != EXPERIMENTAL_BATCH)
        return type == END_OF_GENERATION;
    cursor_bytes(in, type == EXPERIMENTAL_BATCH);
    for (int i = 0; i < 3; i++) /* generation, thread, time */
        cursor_varint(in);
    struct cursor batch = cursor_over(cursor_bytes(in, cursor_varint(in)));
    if (type != BATCH || cursor_little_endian(&batch, 1) != STRINGS)
        return true;
    while (cursor_little_endian(&batch, 1) == STRING) {
        cursor_varint(&batch);
        mask_string(redactor, &batch);
    }
    return true;
}

static struct error *fall_back(struct go_trace_stage *trace) {
    trace->fallback = text_stage_new(trace->stage.output);
    return trace->fallback->write(trace->fallback, buffer_bytes(&trace->pending));
}

static struct error *trace_write(struct stage *stage, struct bytes chunk) {
    struct go_trace_stage *trace = (struct go_trace_stage *)stage;
    if (trace->fallback)
        return trace->fallback->write(trace->fallback, chunk);
    buffer_add(&trace->pending, chunk);
    struct cursor in = cursor_over(buffer_bytes(&trace->pending));
    if (!trace->mask_record) { /* the first chunk holds what go_trace_stage_matches saw */
        int64_t version = 0;
        bytes_to_int(ascii_span(bytes_skip(cursor_bytes(&in, HEADER_SIZE), strlen("go 1.")), ascii_is_digit), &version);
        trace->mask_record = version >= FIRST_BATCHED_VERSION ? pass_batch : pass_old_event;
    }
    size_t left = cursor_remaining(&in);
    bool valid = true;
    while (left && (valid = trace->mask_record(stage->output.redactor, &in)) && !in.overrun)
        left = cursor_remaining(&in);
    struct error *err = stage_emit(stage, (struct bytes){trace->pending.data, trace->pending.length - left});
    stage_discard(&trace->pending, trace->pending.length - left);
    return err || (valid && left <= MAX_RECORD_SIZE) ? err : fall_back(trace);
}

static struct error *trace_finish(struct stage *stage) {
    struct go_trace_stage *trace = (struct go_trace_stage *)stage;
    struct error *err = trace->fallback ? NULL : fall_back(trace);
    return err ? err : trace->fallback->finish(trace->fallback);
}

static void trace_free(struct stage *stage) {
    struct go_trace_stage *trace = (struct go_trace_stage *)stage;
    stage_free(trace->fallback);
    buffer_free(&trace->pending);
    free(trace);
}

struct stage *go_trace_stage_new(struct stage_output output) {
    struct go_trace_stage *trace = xcalloc(1, sizeof *trace);
    trace->stage = (struct stage){trace_write, trace_finish, trace_free, output};
    return &trace->stage;
}
