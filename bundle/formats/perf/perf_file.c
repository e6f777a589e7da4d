/* The layout is that of Linux's tools/perf/Documentation/perf.data-file-format.txt. */
#include "formats/perf/perf_file.h"

#include "base/cursor.h"
#include "base/fixed_limits.h"

enum { WORD = 8, PIPE_HEADER_BYTES = 16, SECTION_BYTES = 16, BUILD_ID_BYTES = 20, HAS_BUILD_ID_SIZE = 1 << 15 };
enum { FEATURE_BUILD_IDS = 2, FEATURE_EVENT_NAMES = 12 };

/* Records that perf adds to the kernel's. */
enum {
    RECORD_EVENT = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_AUXTRACE = 71,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

static uint64_t next_word(struct cursor *in) {
    return cursor_little_endian(in, WORD);
}

static struct bytes next_section(struct cursor *in, struct bytes content) {
    struct bytes rest = bytes_skip(content, next_word(in));
    return bytes_prefix(rest, next_word(in));
}

/* Returns nothing at the end, and if the remaining bytes are not a complete record. */
static struct bytes next_record(struct cursor *in) {
    struct cursor header = *in;
    uint64_t size = next_word(&header) >> 48;
    if (size < WORD || size > cursor_remaining(in))
        return bytes_of("");
    return cursor_bytes(in, size);
}

static void add_event(struct perf_file *file, struct bytes attributes, struct bytes ids) {
    if (!attributes.data || file->events.count == MAX_PERF_EVENTS)
        return;
    struct perf_file_event event = {0};
    memcpy(&event.attributes, attributes.data, MIN(attributes.length, sizeof event.attributes));
    for (; ids.length >= WORD && file->ids_read < MAX_PERF_EVENT_IDS; ids = bytes_skip(ids, WORD)) {
        uint32_t index = interner_add(file->event_ids, bytes_prefix(ids, WORD));
        *vec_at(&file->event_by_id, index) = (uint32_t)file->events.count;
        file->ids_read++;
    }
    vec_push(&file->events, event);
}

static void read_build_id(struct perf_file *file, struct bytes record) {
    struct cursor in = cursor_over(record);
    bool has_size = next_word(&in) >> 32 & HAS_BUILD_ID_SIZE;
    cursor_bytes(&in, 4);
    struct bytes id = cursor_bytes(&in, BUILD_ID_BYTES);
    size_t size = cursor_little_endian(&in, 4) & 0xff;
    struct bytes rest = cursor_bytes(&in, cursor_remaining(&in));
    *vec_at(&file->build_id_by_path, interner_add(file->paths, bytes_cut(&rest, '\0'))) =
        has_size ? bytes_prefix(id, size) : id;
}

static void read_event_names(struct perf_file *file, struct cursor *in) {
    uint64_t count = cursor_little_endian(in, 4);
    uint64_t attribute_bytes = cursor_little_endian(in, 4);
    for (size_t i = 0; i < MIN(count, file->events.count); i++) {
        cursor_bytes(in, attribute_bytes);
        uint64_t ids = cursor_little_endian(in, 4);
        struct bytes name = cursor_bytes(in, cursor_little_endian(in, 4));
        file->events.items[i].name = bytes_cut(&name, '\0');
        cursor_bytes(in, ids * WORD);
    }
}

static void read_feature(struct perf_file *file, uint64_t feature, struct cursor in) {
    if (feature == FEATURE_EVENT_NAMES)
        read_event_names(file, &in);
    if (feature != FEATURE_BUILD_IDS)
        return;
    for (struct bytes record = next_record(&in); record.length; record = next_record(&in))
        read_build_id(file, record);
}

static void add_entry(struct perf_file *file, struct bytes content) {
    uint64_t id = perf_record_event_id(content, &file->events.items[0].attributes);
    uint32_t index = interner_find(file->event_ids, KEY_OF(id));
    uint32_t event = index == INTERNER_NOT_FOUND ? 0 : file->event_by_id.items[index];
    struct perf_record record;
    if (perf_record_parse(content, &file->events.items[event].attributes, &record))
        vec_push(&file->entries, (struct perf_file_entry){record.time, content, event});
    else
        file->truncated = true;
}

/* Two kinds of record are followed by data that their size does not include, and which is skipped in `rest`. */
static void read_record(struct perf_file *file, struct bytes record, struct cursor *rest) {
    struct cursor in = cursor_over(record);
    uint32_t type = (uint32_t)next_word(&in);
    if (type < RECORD_EVENT && file->events.count) {
        add_entry(file, record);
    } else if (type == RECORD_EVENT) {
        struct bytes body = bytes_skip(record, WORD);
        size_t size = next_word(&in) >> 32;
        add_event(file, bytes_prefix(body, size), bytes_skip(body, size));
    } else if (type == RECORD_BUILD_ID) {
        read_build_id(file, record);
    } else if (type == RECORD_FEATURE) {
        uint64_t feature = next_word(&in);
        read_feature(file, feature, in);
    } else if (type == RECORD_TRACING_DATA || type == RECORD_AUXTRACE) {
        cursor_bytes(rest, cursor_little_endian(&in, type == RECORD_AUXTRACE ? WORD : 4));
    } else if (type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) {
        file->compressed = true;
    }
}

static void read_records(struct perf_file *file, struct bytes data) {
    struct cursor in = cursor_over(data);
    for (struct bytes record = next_record(&in); record.length; record = next_record(&in))
        read_record(file, record, &in);
    if (in.overrun || cursor_remaining(&in))
        file->truncated = true;
}

/* perf writes the size of the data, and the feature sections after it, only when it exits normally. */
static void read_sections(struct perf_file *file, struct cursor *header, struct bytes content) {
    uint64_t event_bytes = next_word(header);
    struct cursor events = cursor_over(next_section(header, content));
    while (event_bytes > SECTION_BYTES && cursor_remaining(&events) >= event_bytes) {
        struct bytes attributes = cursor_bytes(&events, event_bytes - SECTION_BYTES);
        add_event(file, attributes, next_section(&events, content));
    }
    struct bytes data = bytes_skip(content, next_word(header));
    uint64_t size = next_word(header);
    if (size == 0 || size > data.length)
        file->truncated = true;
    if (size == 0) {
        read_records(file, data);
        return;
    }
    read_records(file, bytes_prefix(data, size));

    cursor_bytes(header, SECTION_BYTES);
    struct cursor table = cursor_over(bytes_skip(data, size));
    for (uint64_t features = next_word(header); features; features &= features - 1)
        read_feature(file, (uint64_t)__builtin_ctzll(features), cursor_over(next_section(&table, content)));
}

static int compare_entries(const void *left, const void *right) {
    const struct perf_file_entry *a = left;
    const struct perf_file_entry *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return COMPARE(a->record.data, b->record.data);
}

struct perf_file *perf_file_read(struct bytes content) {
    struct perf_file *file = xmalloc(sizeof *file);
    *file = (struct perf_file){.event_ids = interner_new(), .paths = interner_new()};
    struct cursor header = cursor_over(bytes_skip(content, WORD));
    if (next_word(&header) == PIPE_HEADER_BYTES)
        read_records(file, bytes_skip(content, PIPE_HEADER_BYTES));
    else
        read_sections(file, &header, content);
    vec_sort(&file->entries, compare_entries);
    return file;
}

void perf_file_free(struct perf_file *file) {
    vec_free(&file->events);
    vec_free(&file->entries);
    vec_free(&file->event_by_id);
    vec_free(&file->build_id_by_path);
    interner_free(file->event_ids);
    interner_free(file->paths);
    free(file);
}

struct bytes perf_file_build_id(const struct perf_file *file, struct bytes path) {
    uint32_t index = interner_find(file->paths, path);
    return index == INTERNER_NOT_FOUND ? bytes_of("") : file->build_id_by_path.items[index];
}
