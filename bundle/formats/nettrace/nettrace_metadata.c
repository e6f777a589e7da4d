#include "formats/nettrace/nettrace_metadata.h"

#include <stdio.h>

enum { CODE_OBJECT = 1, MAX_STRUCT_DEPTH = 4 };

static void add_utf8(struct buffer *out, uint32_t code_point) {
    static const uint8_t lead_bits[] = {0, 0xc0, 0xe0, 0xf0};
    static const uint32_t limits[] = {0x80, 0x800, 0x10000};
    unsigned continuations = 0;
    while (continuations < COUNT_OF(limits) && code_point >= limits[continuations])
        continuations++;
    buffer_add_byte(out, (char)(lead_bits[continuations] | code_point >> 6 * continuations));
    for (unsigned i = continuations; i-- > 0;)
        buffer_add_byte(out, (char)(0x80 | (code_point >> 6 * i & 0x3f)));
}

static bool is_high_surrogate(uint32_t unit) {
    return unit >= 0xd800 && unit < 0xdc00;
}

static bool is_low_surrogate(uint32_t unit) {
    return unit >= 0xdc00 && unit < 0xe000;
}

struct bytes nettrace_metadata_utf16(struct cursor *in, struct buffer *out) {
    enum { REPLACEMENT_CHARACTER = 0xfffd };
    buffer_set_length(out, 0);
    for (;;) {
        uint32_t unit = (uint32_t)cursor_little_endian(in, 2);
        if (unit == 0)
            return buffer_bytes(out);
        struct cursor after = *in;
        uint32_t low = is_high_surrogate(unit) ? (uint32_t)cursor_little_endian(&after, 2) : 0;
        if (is_low_surrogate(low)) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
            *in = after;
        } else if (is_high_surrogate(unit) || is_low_surrogate(unit)) {
            unit = REPLACEMENT_CHARACTER;
        }
        add_utf8(out, unit);
    }
}

static enum nettrace_provider identify_provider(struct bytes provider, struct bytes event_name) {
    if (bytes_is(provider, "Microsoft-Windows-DotNETRuntime"))
        return NETTRACE_RUNTIME;
    if (bytes_is(provider, "Microsoft-Windows-DotNETRuntimeRundown"))
        return NETTRACE_RUNDOWN;
    if (bytes_is(provider, "Microsoft-DotNETCore-SampleProfiler"))
        return NETTRACE_SAMPLER;
    return bytes_is(event_name, "EventCounters") ? NETTRACE_COUNTERS : NETTRACE_OTHER;
}

const struct nettrace_type *nettrace_metadata_find(const struct nettrace_metadata *metadata, uint32_t number) {
    uint32_t index = interner_find(metadata->numbers, KEY_OF(number));
    return index < metadata->types.count ? &metadata->types.items[index] : NULL;
}

static struct nettrace_type *add_type(struct nettrace_metadata *metadata, uint32_t number, struct bytes provider,
                                      uint32_t id, struct bytes name) {
    struct nettrace_type *type = vec_at(&metadata->types, interner_add(metadata->numbers, KEY_OF(number)));
    *type = (struct nettrace_type){.id = id, .provider = identify_provider(provider, name)};
    snprintf(type->provider_name, sizeof type->provider_name, "%.*s", BYTES_ARG(provider));
    *metadata->memory_used += sizeof *type;
    return type;
}

static void add_field(struct nettrace_type *type, uint64_t code, struct bytes name) {
    if (code == CODE_OBJECT || type->field_count == NETTRACE_MAX_FIELDS)
        return;
    struct nettrace_field *field = &type->fields[type->field_count++];
    field->code = (uint8_t)MIN(code, UINT8_MAX);
    if (bytes_is(name, "Name"))
        field->role = NETTRACE_NAME;
    else if (bytes_is(name, "Mean"))
        field->role = NETTRACE_MEAN;
    else if (bytes_is(name, "Increment"))
        field->role = NETTRACE_INCREMENT;
}

/* Version 4: a field is its type code and its name. A struct's own fields come between those two. */
static void read_fields_v4(struct nettrace_type *type, struct cursor *in, struct buffer *name) {
    uint64_t remaining[MAX_STRUCT_DEPTH + 1] = {cursor_little_endian(in, 4)};
    for (size_t depth = 0; (depth || remaining[0]) && !in->overrun;) {
        if (remaining[depth] == 0) {
            nettrace_metadata_utf16(in, name);
            depth--;
            continue;
        }
        remaining[depth]--;
        uint64_t code = cursor_little_endian(in, 4);
        if (code != CODE_OBJECT)
            add_field(type, code, nettrace_metadata_utf16(in, name));
        else if (depth == MAX_STRUCT_DEPTH)
            return;
        else {
            depth++;
            remaining[depth] = cursor_little_endian(in, 4);
        }
    }
}

bool nettrace_metadata_v4(struct nettrace_metadata *metadata, struct cursor row) {
    AUTO_BUFFER provider = {0};
    AUTO_BUFFER name = {0};
    uint32_t number = (uint32_t)cursor_little_endian(&row, 4);
    nettrace_metadata_utf16(&row, &provider);
    uint32_t id = (uint32_t)cursor_little_endian(&row, 4);
    nettrace_metadata_utf16(&row, &name);
    cursor_bytes(&row, 8 + 4 + 4); /* keywords, version and level */
    if (row.overrun)
        return false;
    struct nettrace_type *type = add_type(metadata, number, buffer_bytes(&provider), id, buffer_bytes(&name));
    if (type->provider == NETTRACE_COUNTERS)
        read_fields_v4(type, &row, &name);
    return true;
}

/* Version 6: a field is its size, its name and its type code. A struct's own fields follow, within that size. */
static void read_fields_v6(struct nettrace_type *type, struct cursor in) {
    struct cursor lists[MAX_STRUCT_DEPTH + 1] = {in};
    uint64_t remaining[MAX_STRUCT_DEPTH + 1] = {cursor_little_endian(&lists[0], 2)};
    for (size_t depth = 0; (depth || remaining[0]) && !lists[depth].overrun;) {
        if (remaining[depth] == 0) {
            depth--;
            continue;
        }
        remaining[depth]--;
        struct cursor field = cursor_over(cursor_bytes(&lists[depth], cursor_little_endian(&lists[depth], 2)));
        struct bytes name = nettrace_metadata_utf8(&field);
        uint64_t code = cursor_little_endian(&field, 1);
        add_field(type, code, name);
        if (code == CODE_OBJECT && depth == MAX_STRUCT_DEPTH)
            return;
        if (code == CODE_OBJECT) {
            depth++;
            remaining[depth] = cursor_little_endian(&field, 2);
            lists[depth] = field;
        }
    }
}

bool nettrace_metadata_v6(struct nettrace_metadata *metadata, struct cursor row) {
    uint32_t number = (uint32_t)cursor_varint(&row);
    struct bytes provider = nettrace_metadata_utf8(&row);
    uint32_t id = (uint32_t)cursor_varint(&row);
    struct bytes name = nettrace_metadata_utf8(&row);
    if (row.overrun)
        return false;
    struct nettrace_type *type = add_type(metadata, number, provider, id, name);
    if (type->provider == NETTRACE_COUNTERS)
        read_fields_v6(type, row);
    return true;
}
