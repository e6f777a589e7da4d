/* Redacts a Go execution trace. Only its strings are masked, which include what the program gave to runtime/trace's
 * Log, tasks and regions. The layout is that of Go's internal/trace: a stream of events before Go 1.22, and a stream of
 * batches since, of which only the string batches are parsed. */
#include "base/ascii.h"
#include "base/cursor.h"
#include "redact/stages/stage.h"

enum { HEADER_SIZE = 16, FIRST_BATCHED_VERSION = 22, MAX_RECORD_SIZE = 2 << 20 };

/* Event types before Go 1.22, and the argument count which means that a length in bytes follows. */
enum { OLD_STRING = 37, OLD_USER_LOG = 48, OLD_TYPE_COUNT = 50, OLD_SIZED_ARGUMENTS = 3 };

/* Event types since Go 1.22. */
enum { BATCH = 1, STRINGS = 4, STRING = 5, EXPERIMENTAL_BATCH = 49, END_OF_GENERATION = 52 };

struct go_trace_stage {
    struct stage stage;
    struct buffer pending;
    /* Reads one event or batch and masks its strings. Returns false if the bytes are not one. An incomplete one sets
     * the cursor's `overrun`. */
    bool (*mask_record)(struct redactor *redactor, struct cursor *in);
    struct stage *fallback; /* takes over at the first byte that is not part of a trace */
};

bool go_trace_stage_matches(struct bytes head) {
    return head.length >= HEADER_SIZE && bytes_starts_with(head, "go 1.") &&
           bytes_contains(bytes_prefix(head, HEADER_SIZE), " trace") && head.data[HEADER_SIZE - 1] == '\0';
}

static void mask_string(struct redactor *redactor, struct cursor *in) {
    struct bytes text = cursor_bytes(in, cursor_varint(in));
    text_stage_mask(redactor, (char *)text.data, text.length);
}

static bool mask_old_event(struct redactor *redactor, struct cursor *in) {
    uint8_t first = *in->pos++;
    unsigned type = first & 0x3f;
    unsigned arguments = first >> 6;
    if (type == OLD_STRING) {
        cursor_varint(in); /* its id */
    } else if (arguments == OLD_SIZED_ARGUMENTS) {
        cursor_bytes(in, cursor_varint(in));
    } else {
        for (unsigned i = 0; i <= arguments; i++)
            cursor_varint(in);
    }
    if (type == OLD_STRING || type == OLD_USER_LOG)
        mask_string(redactor, in);
    return type > 0 && type < OLD_TYPE_COUNT;
}

static bool mask_batch(struct redactor *redactor, struct cursor *in) {
    uint8_t type = *in->pos++;
    if (type != BATCH && type != EXPERIMENTAL_BATCH)
        return type == END_OF_GENERATION;
    if (type == EXPERIMENTAL_BATCH)
        cursor_bytes(in, 1); /* the experiment */
    cursor_varint(in);       /* the generation */
    cursor_varint(in);       /* the thread */
    cursor_varint(in);       /* the timestamp */
    struct cursor batch = cursor_over(cursor_bytes(in, cursor_varint(in)));
    if (type != BATCH || cursor_little_endian(&batch, 1) != STRINGS)
        return true;
    while (cursor_little_endian(&batch, 1) == STRING) {
        cursor_varint(&batch); /* its id */
        mask_string(redactor, &batch);
    }
    return true;
}

static struct error *fall_back(struct go_trace_stage *trace) {
    trace->fallback = text_stage_new(trace->stage.output);
    return stage_write(trace->fallback, buffer_bytes(&trace->pending));
}

static void read_header(struct go_trace_stage *trace, struct cursor *in) {
    struct bytes header = cursor_bytes(in, HEADER_SIZE);
    int64_t minor_version = 0;
    bytes_to_int(ascii_span(bytes_skip(header, strlen("go 1.")), ascii_is_digit), &minor_version);
    trace->mask_record = minor_version >= FIRST_BATCHED_VERSION ? mask_batch : mask_old_event;
}

static struct error *trace_write(struct stage *stage, struct bytes chunk) {
    struct go_trace_stage *trace = (struct go_trace_stage *)stage;
    if (trace->fallback)
        return stage_write(trace->fallback, chunk);
    buffer_add(&trace->pending, chunk);
    struct cursor in = cursor_over(buffer_bytes(&trace->pending));
    if (!trace->mask_record) /* the first chunk is what go_trace_stage_matches saw */
        read_header(trace, &in);
    size_t unparsed = cursor_remaining(&in);
    bool is_valid = true;
    while (unparsed) {
        is_valid = trace->mask_record(stage->output.redactor, &in);
        if (!is_valid || in.overrun)
            break;
        unparsed = cursor_remaining(&in);
    }
    size_t parsed = trace->pending.length - unparsed;
    struct error *err = stage_emit(stage, (struct bytes){trace->pending.data, parsed});
    stage_discard(&trace->pending, parsed);
    if (!err && (!is_valid || unparsed > MAX_RECORD_SIZE))
        return fall_back(trace);
    return err;
}

static struct error *trace_finish(struct stage *stage) {
    struct go_trace_stage *trace = (struct go_trace_stage *)stage;
    struct error *err = NULL;
    if (!trace->fallback)
        err = fall_back(trace);
    return err ? err : stage_finish(trace->fallback);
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
