/* In a Go execution trace, only strings are masked: what runtime/trace's Log, tasks and regions were given.
 * The layout is that of Go's internal/trace. From 1.22 on, batches without strings pass unread. */
#include "base/ascii.h"
#include "base/cursor.h"
#include "redact/stage.h"

enum { HEADER_SIZE = 16, FIRST_BATCHED_VERSION = 22, LARGEST_RECORD = 2 << 20 };
enum { OLD_STRING = 37, OLD_USER_LOG = 48, OLD_TYPES = 50, OLD_SIZED_ARGUMENTS = 3 };
enum { BATCH = 1, STRINGS = 4, STRING = 5, EXPERIMENTAL_BATCH = 49, END_OF_GENERATION = 52 };

struct trace_stage {
    struct stage stage;
    struct buffer held;
    /* Passes over one record and masks its strings. False if it is none; one that is not whole overruns. */
    bool (*pass_record)(struct redactor *redactor, struct cursor *in);
    struct stage *fallback; /* takes over where the bytes stop being a trace */
};

bool trace_stage_bids(struct bytes head) {
    return head.length >= HEADER_SIZE && bytes_starts_with(head, "go 1.") &&
           bytes_contains(bytes_prefix(head, HEADER_SIZE), " trace") && head.data[HEADER_SIZE - 1] == '\0';
}

static void mask_string(struct redactor *redactor, struct cursor *in) {
    struct bytes text = cursor_bytes(in, cursor_varint(in));
    text_stage_mask(redactor, (char *)text.data, text.length);
}

static bool pass_old_event(struct redactor *redactor, struct cursor *in) {
    uint8_t first = *in->at++;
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
    uint8_t type = *in->at++;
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

static struct error *fall_back(struct trace_stage *trace) {
    trace->fallback = text_stage_new(trace->stage.output);
    return trace->fallback->write(trace->fallback, buffer_bytes(&trace->held));
}

static struct error *trace_write(struct stage *stage, struct bytes chunk) {
    struct trace_stage *trace = (struct trace_stage *)stage;
    if (trace->fallback)
        return trace->fallback->write(trace->fallback, chunk);
    buffer_add(&trace->held, chunk);
    struct cursor in = cursor_over(buffer_bytes(&trace->held));
    if (!trace->pass_record) { /* the first chunk holds what trace_stage_bids saw */
        int64_t version = 0;
        bytes_to_int(ascii_run(bytes_skip(cursor_bytes(&in, HEADER_SIZE), strlen("go 1.")), ascii_is_digit), &version);
        trace->pass_record = version >= FIRST_BATCHED_VERSION ? pass_batch : pass_old_event;
    }
    size_t left = cursor_left(&in);
    bool valid = true;
    while (left && (valid = trace->pass_record(stage->output.redactor, &in)) && !in.overrun)
        left = cursor_left(&in);
    struct error *err = stage_emit(stage, (struct bytes){trace->held.data, trace->held.length - left});
    stage_drop(&trace->held, trace->held.length - left);
    return err || (valid && left <= LARGEST_RECORD) ? err : fall_back(trace);
}

static struct error *trace_finish(struct stage *stage) {
    struct trace_stage *trace = (struct trace_stage *)stage;
    struct error *err = trace->fallback ? NULL : fall_back(trace);
    return err ? err : trace->fallback->finish(trace->fallback);
}

static void trace_free(struct stage *stage) {
    struct trace_stage *trace = (struct trace_stage *)stage;
    stage_free(trace->fallback);
    buffer_free(&trace->held);
    free(trace);
}

struct stage *trace_stage_new(struct stage_output output) {
    struct trace_stage *trace = xcalloc(1, sizeof *trace);
    trace->stage = (struct stage){trace_write, trace_finish, trace_free, output};
    return &trace->stage;
}
