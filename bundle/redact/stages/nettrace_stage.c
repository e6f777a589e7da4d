/* Redacts a .nettrace file of version 4 or 5. Only the strings in event payloads are masked: the command line,
 * exception messages, and what the program's own event sources write. Method and type names are kept. */
#include "base/ascii.h"
#include "base/interner.h"
#include "redact/stages/record_stage.h"

#define MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"

enum { TAG_BEGIN = 5, TAG_END = 6, TRACE_OBJECT_SIZE = 48, GUID_SIZE = 16, MAX_OBJECT_SIZE = 16 << 20 };

/* How many printable ASCII characters in a row make a string. */
enum { MIN_UTF16_RUN = 4, MIN_ASCII_RUN = 6 };

/* The flags of a compressed event header. A field is present only if it differs from the previous event's. */
enum {
    HAS_METADATA_ID = 1,
    HAS_SEQUENCE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16,
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128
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

/* Payload fields are not aligned, and the runtime's own events have no schema in the file. So a string is recognized
 * heuristically: it ends in NUL, and contains a run of ASCII. */
static void mask_utf16_strings(struct redactor *redactor, struct bytes payload) {
    size_t start = 0;
    size_t run = 0;
    size_t longest_run = 0;
    for (size_t pos = 0; pos <= payload.length; pos += 2) {
        bool ends_string = pos + 2 > payload.length || (!payload.data[pos] && !payload.data[pos + 1]);
        if (ends_string) {
            if (longest_run >= MIN_UTF16_RUN)
                utf16_stage_mask(redactor, (char *)payload.data + start, pos - start);
            start = pos + 2;
            run = 0;
            longest_run = 0;
        } else if (is_printable(payload.data[pos]) && !payload.data[pos + 1]) {
            run++;
            longest_run = MAX(longest_run, run);
        } else {
            run = 0;
        }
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

/* Reads an event type's definition, and adds its id to `code_events` if its events hold only names of code. */
static void read_metadata(struct interner *code_events, struct bytes payload) {
    enum { ALLOCATION_TICK = 10, FIRST_METHOD_EVENT = 141, LAST_METHOD_EVENT = 146, MAX_PROVIDER_NAME = 64 };
    struct cursor in = cursor_over(payload);
    uint64_t id = cursor_little_endian(&in, 4);
    char provider[MAX_PROVIDER_NAME] = "";
    for (size_t i = 0; i + 1 < sizeof provider; i++) {
        provider[i] = (char)cursor_little_endian(&in, 2);
        if (!provider[i])
            break;
    }
    uint64_t event = cursor_little_endian(&in, 4);
    bool is_runtime = strcmp(provider, "Microsoft-Windows-DotNETRuntime") == 0 ||
                      strcmp(provider, "Microsoft-Windows-DotNETRuntimeRundown") == 0;
    if (is_runtime && (event == ALLOCATION_TICK || (event >= FIRST_METHOD_EVENT && event <= LAST_METHOD_EVENT)))
        interner_add(code_events, KEY_OF(id));
}

/* Reads an event with a compressed header, and returns its payload. `event` has the previous event's values. */
static struct bytes read_compressed_event(struct cursor *in, struct nettrace_stage_event *event) {
    uint64_t flags = cursor_little_endian(in, 1);
    if (flags & HAS_METADATA_ID)
        event->metadata_id = cursor_varint(in);
    if (flags & HAS_SEQUENCE) {
        cursor_varint(in); /* the sequence number */
        cursor_varint(in); /* the capturing thread */
        cursor_varint(in); /* the processor */
    }
    if (flags & HAS_THREAD)
        cursor_varint(in);
    if (flags & HAS_STACK)
        cursor_varint(in);
    cursor_varint(in); /* the timestamp */
    if (flags & HAS_ACTIVITY)
        cursor_bytes(in, GUID_SIZE);
    if (flags & HAS_RELATED_ACTIVITY)
        cursor_bytes(in, GUID_SIZE);
    if (flags & HAS_SIZE)
        event->size = cursor_varint(in);
    return cursor_bytes(in, event->size);
}

/* Returns the padding that brings `offset` to a multiple of four. */
static size_t padding_after(uint64_t offset) {
    return (4 - offset % 4) % 4;
}

static struct bytes read_uncompressed_event(struct cursor *in, struct nettrace_stage_event *event) {
    enum { BYTES_BETWEEN_ID_AND_SIZE = 68 };
    cursor_bytes(in, 4); /* the event's size */
    event->metadata_id = cursor_little_endian(in, 4) & INT32_MAX;
    cursor_bytes(in, BYTES_BETWEEN_ID_AND_SIZE);
    struct bytes payload = cursor_bytes(in, cursor_little_endian(in, 4));
    cursor_bytes(in, MIN(padding_after(payload.length), cursor_remaining(in)));
    return payload;
}

static void mask_events(struct interner *code_events, struct redactor *redactor, struct bytes block, bool is_metadata) {
    struct cursor in = cursor_over(block);
    uint64_t header_size = cursor_little_endian(&in, 2);
    bool is_compressed = cursor_little_endian(&in, 2) & 1;
    in = cursor_over(bytes_skip(block, header_size));
    struct nettrace_stage_event event = {0};
    while (cursor_remaining(&in)) {
        struct bytes rest = {(const char *)in.pos, cursor_remaining(&in)};
        struct bytes payload;
        if (is_compressed)
            payload = read_compressed_event(&in, &event);
        else
            payload = read_uncompressed_event(&in, &event);

        if (in.overrun)
            mask_payload(redactor, rest);
        else if (is_metadata)
            read_metadata(code_events, payload);
        else if (interner_find(code_events, KEY_OF(event.metadata_id)) == INTERNER_NOT_FOUND)
            mask_payload(redactor, payload);
    }
}

static bool mask_object(void *code_events, struct redactor *redactor, struct cursor *in, uint64_t offset) {
    enum { TYPE_HEADER_SIZE = 10 }; /* two tags and two version numbers */
    const uint8_t *start = in->pos;
    if (cursor_little_endian(in, 1) != TAG_BEGIN)
        return false;
    cursor_bytes(in, TYPE_HEADER_SIZE);
    struct bytes type = cursor_bytes(in, cursor_little_endian(in, 4));
    cursor_bytes(in, 1);
    uint64_t size = TRACE_OBJECT_SIZE;
    if (!bytes_is(type, "Trace")) {
        size = cursor_little_endian(in, 4);
        cursor_bytes(in, padding_after(offset + (uint64_t)(in->pos - start)));
    }
    struct bytes block = cursor_bytes(in, size);
    uint64_t end_tag = cursor_little_endian(in, 1);
    if (in->overrun)
        return true;
    if (end_tag != TAG_END)
        return false;

    if (bytes_is(type, "EventBlock") || bytes_is(type, "MetadataBlock"))
        mask_events(code_events, redactor, block, bytes_is(type, "MetadataBlock"));
    else if (!bytes_is(type, "Trace") && !bytes_is(type, "StackBlock") && !bytes_is(type, "SPBlock"))
        mask_payload(redactor, block);
    return true;
}

static void skip_header(void *code_events, struct cursor *in) {
    (void)code_events;
    cursor_bytes(in, sizeof MAGIC - 1);
}

static void free_code_events(void *code_events) {
    interner_free(code_events);
}

struct stage *nettrace_stage_new(struct stage_output output) {
    static const struct record_format format = {skip_header, mask_object, free_code_events, MAX_OBJECT_SIZE,
                                                binary_stage_new};
    return record_stage_new(output, &format, interner_new());
}
