/* In a .nettrace file of version 4 or 5, only the strings in events' payloads are masked: the command line, the
 * messages of exceptions, and what a program's own event sources write. Names of methods and types stay. */
#include "base/ascii.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "redact/stages/stage.h"

#define MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"

enum { TAG_BEGIN = 5, TAG_END = 6, TRACE_OBJECT_SIZE = 48, MAX_OBJECT_SIZE = 16 << 20 };
enum { GUID_SIZE = 16, MIN_UTF16_RUN = 4, MIN_ASCII_RUN = 6 };

/* What a compressed header has, where it differs from the one before. */
enum {
    HAS_METADATA_ID = 1,
    HAS_SEQUENCE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16,
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128
};

struct nettrace_stage {
    struct stage stage;
    struct buffer pending;
    uint64_t offset;              /* of `held` in the file */
    struct interner *code_events; /* the metadata ids of events that hold only names of code */
    struct stage *fallback;       /* takes over where the bytes stop being a trace */
};

struct nettrace_stage_event {
    uint64_t metadata_id, size;
};

bool nettrace_stage_matches(struct bytes head) {
    return head.length >= sizeof MAGIC - 1 && memcmp(head.data, MAGIC, sizeof MAGIC - 1) == 0;
}

static bool is_printable(char c) {
    return c >= ' ' && c <= '~';
}

/* Fields have no alignment, and the runtime does not describe its own, so a string is told by its look: it ends
 * in NUL, and has some ASCII in a row. */
static void mask_utf16_strings(struct redactor *redactor, struct bytes payload) {
    size_t start = 0, run = 0, longest = 0;
    for (size_t at = 0; at <= payload.length; at += 2) {
        if (at + 2 <= payload.length && (payload.data[at] || payload.data[at + 1])) {
            run = is_printable(payload.data[at]) && !payload.data[at + 1] ? run + 1 : 0;
            longest = MAX(longest, run);
            continue;
        }
        if (longest >= MIN_UTF16_RUN)
            utf16_stage_mask(redactor, (char *)payload.data + start, at - start);
        start = at + 2;
        run = longest = 0;
    }
}

static void mask_payload(struct redactor *redactor, struct bytes payload) {
    mask_utf16_strings(redactor, payload);
    mask_utf16_strings(redactor, bytes_skip(payload, 1));
    while (payload.length) {
        struct bytes text = ascii_span(payload, is_printable);
        if (text.length >= MIN_ASCII_RUN)
            text_stage_mask(redactor, (char *)text.data, text.length);
        payload = bytes_skip(payload, text.length + 1);
    }
}

static void learn_metadata(struct nettrace_stage *trace, struct bytes payload) {
    enum { ALLOCATION_TICK = 10, FIRST_METHOD_EVENT = 141, LAST_METHOD_EVENT = 146, LONGEST_PROVIDER = 64 };
    struct cursor in = cursor_over(payload);
    uint64_t id = cursor_little_endian(&in, 4);
    char name[LONGEST_PROVIDER] = "";
    for (size_t i = 0; i + 1 < sizeof name && (name[i] = (char)cursor_little_endian(&in, 2));)
        i++;
    uint64_t event = cursor_little_endian(&in, 4);
    bool is_runtime = strcmp(name, "Microsoft-Windows-DotNETRuntime") == 0 ||
                      strcmp(name, "Microsoft-Windows-DotNETRuntimeRundown") == 0;
    if (is_runtime && (event == ALLOCATION_TICK || (event >= FIRST_METHOD_EVENT && event <= LAST_METHOD_EVENT)))
        interner_add(trace->code_events, KEY_OF(id));
}

static struct bytes next_compressed(struct cursor *in, struct nettrace_stage_event *event) {
    uint64_t has = cursor_little_endian(in, 1);
    if (has & HAS_METADATA_ID)
        event->metadata_id = cursor_varint(in);
    int numbers = (has & HAS_SEQUENCE ? 3 : 0) + !!(has & HAS_THREAD) + !!(has & HAS_STACK) + 1; /* and the time */
    while (numbers--)
        cursor_varint(in);
    cursor_bytes(in, has & HAS_ACTIVITY ? GUID_SIZE : 0);
    cursor_bytes(in, has & HAS_RELATED_ACTIVITY ? GUID_SIZE : 0);
    if (has & HAS_SIZE)
        event->size = cursor_varint(in);
    return cursor_bytes(in, event->size);
}

static struct bytes next_plain(struct cursor *in, struct nettrace_stage_event *event) {
    enum { BETWEEN_ID_AND_SIZE = 68 };
    cursor_bytes(in, 4);
    event->metadata_id = cursor_little_endian(in, 4) & INT32_MAX;
    cursor_bytes(in, BETWEEN_ID_AND_SIZE);
    struct bytes payload = cursor_bytes(in, cursor_little_endian(in, 4));
    cursor_bytes(in, MIN(-payload.length % 4, cursor_remaining(in)));
    return payload;
}

static void mask_events(struct nettrace_stage *trace, struct bytes block, bool is_metadata) {
    struct cursor in = cursor_over(block);
    uint64_t header_size = cursor_little_endian(&in, 2);
    bool is_compressed = cursor_little_endian(&in, 2) & 1;
    in = cursor_over(bytes_skip(block, header_size));
    for (struct nettrace_stage_event event = {0}; cursor_remaining(&in);) {
        struct bytes rest = {(const char *)in.pos, cursor_remaining(&in)};
        struct bytes payload = is_compressed ? next_compressed(&in, &event) : next_plain(&in, &event);
        if (in.overrun)
            mask_payload(trace->stage.output.redactor, rest);
        else if (is_metadata)
            learn_metadata(trace, payload);
        else if (interner_find(trace->code_events, KEY_OF(event.metadata_id)) == INTERNER_NOT_FOUND)
            mask_payload(trace->stage.output.redactor, payload);
    }
}

/* Passes over one object and masks its strings. False if it is none that is known; one that is not whole overruns. */
static bool mask_object(struct nettrace_stage *trace, struct cursor *in) {
    enum { TAGS_AND_VERSIONS = 10 };
    bool begins = cursor_little_endian(in, 1) == TAG_BEGIN;
    cursor_bytes(in, TAGS_AND_VERSIONS);
    struct bytes type = cursor_bytes(in, cursor_little_endian(in, 4));
    cursor_bytes(in, 1);
    uint64_t size = bytes_is(type, "Trace") ? TRACE_OBJECT_SIZE : cursor_little_endian(in, 4);
    if (!bytes_is(type, "Trace"))
        cursor_bytes(in, -(trace->offset + trace->pending.length - cursor_remaining(in)) % 4);
    struct bytes block = cursor_bytes(in, size);
    bool ends = cursor_little_endian(in, 1) == TAG_END;
    if (!begins || in->overrun || !ends)
        return begins && in->overrun;
    if (bytes_is(type, "EventBlock") || bytes_is(type, "MetadataBlock"))
        mask_events(trace, block, bytes_is(type, "MetadataBlock"));
    else if (!bytes_is(type, "Trace") && !bytes_is(type, "StackBlock") && !bytes_is(type, "SPBlock"))
        mask_payload(trace->stage.output.redactor, block);
    return true;
}

static struct error *fall_back(struct nettrace_stage *trace) {
    trace->fallback = binary_stage_new(trace->stage.output);
    return trace->fallback->write(trace->fallback, buffer_bytes(&trace->pending));
}

static struct error *nettrace_write(struct stage *stage, struct bytes chunk) {
    struct nettrace_stage *trace = (struct nettrace_stage *)stage;
    if (trace->fallback)
        return trace->fallback->write(trace->fallback, chunk);
    buffer_add(&trace->pending, chunk);
    struct cursor in = cursor_over(buffer_bytes(&trace->pending));
    cursor_bytes(&in, trace->offset ? 0 : sizeof MAGIC - 1); /* the first chunk holds what was bid on */
    size_t left = cursor_remaining(&in);
    bool valid = true;
    while (left && (valid = mask_object(trace, &in)) && !in.overrun)
        left = cursor_remaining(&in);
    size_t done = trace->pending.length - left;
    struct error *err = stage_emit(stage, (struct bytes){trace->pending.data, done});
    stage_discard(&trace->pending, done);
    trace->offset += done;
    return err || (valid && left <= MAX_OBJECT_SIZE) ? err : fall_back(trace);
}

static struct error *nettrace_finish(struct stage *stage) {
    struct nettrace_stage *trace = (struct nettrace_stage *)stage;
    struct error *err = trace->fallback ? NULL : fall_back(trace);
    return err ? err : trace->fallback->finish(trace->fallback);
}

static void nettrace_stage_free(struct stage *stage) {
    struct nettrace_stage *trace = (struct nettrace_stage *)stage;
    stage_free(trace->fallback);
    interner_free(trace->code_events);
    buffer_free(&trace->pending);
    free(trace);
}

struct stage *nettrace_stage_new(struct stage_output output) {
    struct nettrace_stage *trace = xcalloc(1, sizeof *trace);
    trace->stage = (struct stage){nettrace_write, nettrace_finish, nettrace_stage_free, output};
    trace->code_events = interner_new();
    return &trace->stage;
}
