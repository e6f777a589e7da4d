/* What a trace says of its types of event. */
#include <stdio.h>

#include "formats/nettrace/nettrace_file.h"

enum { CODE_OBJECT = 1, MAX_STRUCT_DEPTH = 4 };

static void add_utf8(struct buffer *out, uint32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    buffer_add_byte(out, (char)(leads[more] | point >> 6 * more));
    while (more--)
        buffer_add_byte(out, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

struct bytes nettrace_metadata_utf16(struct cursor *in, struct buffer *out) {
    buffer_set_length(out, 0);
    for (uint32_t unit; (unit = (uint32_t)cursor_little_endian(in, 2));) {
        struct cursor after = *in;
        uint32_t low = unit >> 10 == 0x36 ? (uint32_t)cursor_little_endian(&after, 2) : 0;
        if (low >> 10 == 0x37) {
            unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
            *in = after;
        }
        add_utf8(out, unit >> 11 == 0x1b ? 0xfffd : unit);
    }
    return buffer_bytes(out);
}

static struct nettrace_type *add_type(struct nettrace_file *file, uint32_t number, struct bytes provider, uint32_t id,
                                      struct bytes name) {
    static const char *const providers[] = {[NETTRACE_RUNTIME] = "Microsoft-Windows-DotNETRuntime",
                                            [NETTRACE_RUNDOWN] = "Microsoft-Windows-DotNETRuntimeRundown",
                                            [NETTRACE_SAMPLER] = "Microsoft-DotNETCore-SampleProfiler"};
    struct nettrace_type *type = vec_at(&file->types, interner_add(file->type_ids, KEY_OF(number)));
    *type = (struct nettrace_type){.id = id, .provider = bytes_is(name, "EventCounters") ? NETTRACE_COUNTERS : 0};
    for (enum nettrace_provider known = NETTRACE_RUNTIME; known < COUNT_OF(providers); known++)
        type->provider = bytes_is(provider, providers[known]) ? known : type->provider;
    snprintf(type->provider_name, sizeof type->provider_name, "%.*s", BYTES_ARG(provider));
    *file->memory_used += sizeof *type;
    return type;
}

static void add_field(struct nettrace_type *type, uint64_t code, struct bytes name) {
    static const char *const names[] = {
        [NETTRACE_NAME] = "Name", [NETTRACE_MEAN] = "Mean", [NETTRACE_INCREMENT] = "Increment"};
    if (code == CODE_OBJECT || type->field_count == NETTRACE_MAX_FIELDS)
        return;
    struct nettrace_field *field = &type->fields[type->field_count++];
    field->code = (uint8_t)MIN(code, UINT8_MAX);
    for (size_t meaning = NETTRACE_NAME; meaning < COUNT_OF(names); meaning++)
        field->role = bytes_is(name, names[meaning]) ? (uint8_t)meaning : field->role;
}

/* A struct's fields stand between its code and its name. */
static void read_fields_v4(struct nettrace_type *type, struct cursor *in, struct buffer *name) {
    uint64_t left[MAX_STRUCT_DEPTH + 1] = {cursor_little_endian(in, 4)};
    for (size_t depth = 0; (depth || left[0]) && !in->overrun;) {
        if (left[depth] == 0) {
            nettrace_metadata_utf16(in, name);
            depth--;
            continue;
        }
        left[depth]--;
        uint64_t code = cursor_little_endian(in, 4);
        if (code != CODE_OBJECT)
            add_field(type, code, nettrace_metadata_utf16(in, name));
        else if (depth == MAX_STRUCT_DEPTH)
            return;
        else
            left[++depth] = cursor_little_endian(in, 4);
    }
}

bool nettrace_metadata_v4(struct nettrace_file *file, struct cursor row) {
    AUTO_BUFFER provider = {0};
    AUTO_BUFFER name = {0};
    uint32_t number = (uint32_t)cursor_little_endian(&row, 4);
    nettrace_metadata_utf16(&row, &provider);
    uint32_t id = (uint32_t)cursor_little_endian(&row, 4);
    nettrace_metadata_utf16(&row, &name);
    cursor_bytes(&row, 8 + 4 + 4); /* keywords, version and level */
    if (row.overrun)
        return false;
    struct nettrace_type *type = add_type(file, number, buffer_bytes(&provider), id, buffer_bytes(&name));
    if (type->provider == NETTRACE_COUNTERS)
        read_fields_v4(type, &row, &name);
    return true;
}

/* Each field has its size, and a struct's fields lie within it. */
static void read_fields_v6(struct nettrace_type *type, struct cursor in) {
    struct cursor lists[MAX_STRUCT_DEPTH + 1] = {in};
    uint64_t left[MAX_STRUCT_DEPTH + 1] = {cursor_little_endian(&lists[0], 2)};
    for (size_t depth = 0; (depth || left[0]) && !lists[depth].overrun;) {
        if (left[depth] == 0) {
            depth--;
            continue;
        }
        left[depth]--;
        struct cursor field = cursor_over(cursor_bytes(&lists[depth], cursor_little_endian(&lists[depth], 2)));
        struct bytes name = nettrace_metadata_utf8(&field);
        uint64_t code = cursor_little_endian(&field, 1);
        add_field(type, code, name);
        if (code == CODE_OBJECT && depth == MAX_STRUCT_DEPTH)
            return;
        if (code == CODE_OBJECT) {
            left[++depth] = cursor_little_endian(&field, 2);
            lists[depth] = field;
        }
    }
}

bool nettrace_metadata_v6(struct nettrace_file *file, struct cursor row) {
    uint32_t number = (uint32_t)cursor_varint(&row);
    struct bytes provider = nettrace_metadata_utf8(&row);
    uint32_t id = (uint32_t)cursor_varint(&row);
    struct bytes name = nettrace_metadata_utf8(&row);
    if (row.overrun)
        return false;
    struct nettrace_type *type = add_type(file, number, provider, id, name);
    if (type->provider == NETTRACE_COUNTERS)
        read_fields_v6(type, row);
    return true;
}
