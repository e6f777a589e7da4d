/* The metadata of a .NET trace, which describes each type of event before its first use. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/vec.h"

enum { NETTRACE_MAX_FIELDS = 24, NETTRACE_PROVIDER_BYTES = 96 };

enum nettrace_provider { NETTRACE_OTHER, NETTRACE_RUNTIME, NETTRACE_RUNDOWN, NETTRACE_SAMPLER, NETTRACE_COUNTERS };

/* What a field of an event counter holds. */
enum nettrace_field_role { NETTRACE_UNUSED, NETTRACE_NAME, NETTRACE_MEAN, NETTRACE_INCREMENT };

struct nettrace_field {
    uint8_t code; /* a System.TypeCode */
    uint8_t role;
};

/* Only counters have fields here. The runtime's own events are identified by their provider and id. */
struct nettrace_type {
    enum nettrace_provider provider;
    uint32_t id;
    char provider_name[NETTRACE_PROVIDER_BYTES];
    struct nettrace_field fields[NETTRACE_MAX_FIELDS]; /* the leading ones, with structs flattened */
    size_t field_count;
};

struct nettrace_metadata {
    struct interner *numbers; /* the file's number for a type, to its index in `types` */
    VEC(struct nettrace_type) types;
    size_t *memory_used;
};

/* Each reads the description of one type, and returns false if it is damaged. */
bool nettrace_metadata_v4(struct nettrace_metadata *metadata, struct cursor row);
bool nettrace_metadata_v6(struct nettrace_metadata *metadata, struct cursor row);

/* Returns NULL if no type has this number. */
const struct nettrace_type *nettrace_metadata_find(const struct nettrace_metadata *metadata, uint32_t number);

/* Reads a NUL-terminated UTF-16 string, and replaces the content of `out` with its UTF-8 form. */
struct bytes nettrace_metadata_utf16(struct cursor *in, struct buffer *out);

/* Reads a UTF-8 string that has a varint length. */
static inline struct bytes nettrace_metadata_utf8(struct cursor *in) {
    return cursor_bytes(in, cursor_varint(in));
}
