/* Versions 4 and 5: a list of objects, each with the name of its type. The first is the header, the others blocks. */
#include <inttypes.h>

#include "formats/nettrace/nettrace_file.h"

#define SERIALIZER "!FastSerialization.1"

enum { TAG_NULL = 1, TAG_BEGIN = 5, MAX_READER_VERSION = 5, MAX_NAME_LENGTH = 64, HEADER_BYTES = 48 };

enum nettrace_object { OBJECT_END, OBJECT_UNKNOWN, OBJECT_TRACE, OBJECT_EVENTS, OBJECT_STACKS, OBJECT_SEQUENCE_POINT };

static const struct {
    const char *name;
    enum nettrace_object object;
} objects[] = {
    {"Trace", OBJECT_TRACE},       {"EventBlock", OBJECT_EVENTS},      {"MetadataBlock", OBJECT_EVENTS},
    {"StackBlock", OBJECT_STACKS}, {"SPBlock", OBJECT_SEQUENCE_POINT},
};

static struct error *read_type(struct nettrace_file *file, enum nettrace_object *object) {
    struct cursor in;
    struct error *err = nettrace_file_next(file, 1, &in);
    uint64_t tag = cursor_little_endian(&in, 1);
    *object = OBJECT_END;
    if (err || tag == TAG_NULL || (err = nettrace_file_next(file, 2 + 3 * 4, &in)))
        return err;
    cursor_bytes(&in, 2 + 4);
    uint64_t reader = cursor_little_endian(&in, 4);
    uint64_t length = cursor_little_endian(&in, 4);
    if (tag != TAG_BEGIN || length > MAX_NAME_LENGTH)
        return nettrace_file_damage_error(file);
    if (reader > MAX_READER_VERSION)
        return error_new("it needs a reader of version %" PRIu64 "; try a newer cprof, or PerfView", reader);
    err = nettrace_file_next(file, length + 1, &in);
    struct bytes name = cursor_bytes(&in, length);
    *object = OBJECT_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(objects); i++)
        *object = bytes_is(name, objects[i].name) ? objects[i].object : *object;
    return err;
}

static struct error *read_header(struct nettrace_file *file) {
    struct cursor in;
    enum nettrace_object object = OBJECT_END;
    struct error *err = nettrace_file_next(file, strlen(SERIALIZER), &in);
    if (err || (err = read_type(file, &object)) || (err = nettrace_file_next(file, HEADER_BYTES + 1, &in)))
        return err;
    if (object != OBJECT_TRACE || !nettrace_file_read_clock(file, &in))
        return nettrace_file_damage_error(file);
    cursor_bytes(&in, 4); /* the process's id */
    file->processors = (uint32_t)cursor_little_endian(&in, 4);
    return NULL;
}

/* A block's bytes start at a multiple of four, counted from the magic. */
static struct error *read_block(struct nettrace_file *file, enum nettrace_object object, uint64_t origin) {
    struct cursor in;
    struct error *err = nettrace_file_next(file, 4, &in);
    uint64_t size = cursor_little_endian(&in, 4);
    if (err || (err = nettrace_file_next(file, (origin - stream_offset(file->in)) % 4, &in)) ||
        (err = nettrace_file_next(file, size, &in)))
        return err;
    if (object == OBJECT_SEQUENCE_POINT)
        nettrace_file_forget_stacks(file);
    if ((object == OBJECT_EVENTS && !nettrace_file_read_events(file, in)) ||
        (object == OBJECT_STACKS && !nettrace_file_read_stacks(file, in)))
        return nettrace_file_damage_error(file);
    return nettrace_file_next(file, 1, &in);
}

struct error *nettrace_v4_read(struct nettrace_file *file) {
    uint64_t origin = stream_offset(file->in);
    enum nettrace_object object = OBJECT_END;
    file->version = 4;
    struct error *err = read_header(file);
    while (!err && !(err = read_type(file, &object)) && object != OBJECT_END)
        err = read_block(file, object, origin);
    return err;
}
