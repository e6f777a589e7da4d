/* Redacts a Go execution trace. Only its strings are masked, which include what the program gave to runtime/trace's
 * Log, tasks and regions. The layout is that of Go's internal/trace: a stream of events before Go 1.22, and a stream of
 * batches since, of which only the string batches are parsed. */
#include "base/ascii.h"
#include "redact/stages/record_stage.h"

enum { HEADER_SIZE = 16, FIRST_BATCHED_VERSION = 22, MAX_RECORD_SIZE = 2 << 20 };

/* Event types before Go 1.22, and the argument count which means that a length in bytes follows. */
enum { OLD_STRING = 37, OLD_USER_LOG = 48, OLD_TYPE_COUNT = 50, OLD_SIZED_ARGUMENTS = 3 };

/* Event types since Go 1.22. */
enum { BATCH = 1, STRINGS = 4, STRING = 5, EXPERIMENTAL_BATCH = 49, END_OF_GENERATION = 52 };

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

/* The state is the minor version of Go. */
static void read_header(void *state, struct cursor *in) {
    struct bytes header = cursor_bytes(in, HEADER_SIZE);
    bytes_to_int(ascii_span(bytes_skip(header, strlen("go 1.")), ascii_is_digit), state);
}

static bool mask_record(void *state, struct redactor *redactor, struct cursor *in, uint64_t offset) {
    (void)offset;
    const int64_t *minor_version = state;
    if (*minor_version >= FIRST_BATCHED_VERSION)
        return mask_batch(redactor, in);
    return mask_old_event(redactor, in);
}

struct stage *go_trace_stage_new(struct stage_output output) {
    static const struct record_format format = {read_header, mask_record, free, MAX_RECORD_SIZE, text_stage_new};
    return record_stage_new(output, &format, xcalloc(1, sizeof(int64_t)));
}
