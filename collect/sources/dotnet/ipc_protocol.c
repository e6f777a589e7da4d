#include "sources/dotnet/ipc_protocol.h"

#include "base/cursor.h"

static const char magic[] = "DOTNET_IPC_V1";

enum { REPLY_SUCCESS = 0xff00, REPLY_FAILURE = 0xffff, NETTRACE_FORMAT = 1 };

/* How much the runtime buffers before it drops events. It allocates only what is pending. */
enum { BUFFER_MEGABYTES = 64 };

static void add_number(struct buffer *out, uint64_t value, size_t size) {
    for (; size; size--, value >>= 8)
        buffer_add_byte(out, (char)value);
}

static void add_string(struct buffer *out, const char *text) {
    size_t units = text ? strlen(text) + 1 : 0;
    add_number(out, units, 4);
    for (size_t i = 0; i < units; i++)
        add_number(out, (uint8_t)text[i], 2);
}

static void add_header(struct buffer *out, enum ipc_command command, size_t payload_size) {
    buffer_add(out, (struct bytes){magic, sizeof magic});
    add_number(out, IPC_HEADER_SIZE + payload_size, 2);
    add_number(out, command >> 8, 1);
    add_number(out, command, 1);
    add_number(out, 0, 2);
}

void ipc_request(struct buffer *out, enum ipc_command command, uint64_t value, size_t size) {
    add_header(out, command, size);
    add_number(out, value, size);
}

void ipc_request_trace(struct buffer *out, const struct ipc_provider *providers, size_t count, bool rundown) {
    AUTO_BUFFER payload = {0};
    add_number(&payload, BUFFER_MEGABYTES, 4);
    add_number(&payload, NETTRACE_FORMAT, 4);
    add_number(&payload, rundown, 1);
    add_number(&payload, count, 4);
    for (size_t i = 0; i < count; i++) {
        add_number(&payload, providers[i].keywords, 8);
        add_number(&payload, providers[i].level, 4);
        add_string(&payload, providers[i].name);
        add_string(&payload, providers[i].arguments);
    }
    add_header(out, IPC_COLLECT_TRACING, payload.length);
    buffer_add(out, buffer_bytes(&payload));
}

/* The size field of a header, or 0 if the header is invalid. */
static size_t stated_size(struct cursor *in) {
    bool has_magic = bytes_equal(cursor_bytes(in, sizeof magic), (struct bytes){magic, sizeof magic});
    size_t size = cursor_little_endian(in, 2);
    if (!has_magic || size < IPC_HEADER_SIZE)
        return 0;
    return size;
}

size_t ipc_reply_size(struct bytes head) {
    struct cursor in = cursor_over(head);
    size_t size = stated_size(&in);
    return size ? size : IPC_HEADER_SIZE;
}

static struct error *error_for_code(uint32_t code) {
    static const struct {
        uint32_t code;
        const char *meaning;
    } known[] = {
        {0x80131385, "it is too old for the command"},
        {0x80131515, "it does not support the command"},
        {0x8013135b, "it is still starting"},
        {0x80004005, "it may have too many traces under way"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].code == code)
            return error_new("the runtime refused (0x%08x): %s", code, known[i].meaning);
    return error_new("the runtime refused (0x%08x)", code);
}

struct error *ipc_parse_reply(struct bytes reply, struct bytes *payload) {
    struct cursor in = cursor_over(reply);
    size_t size = stated_size(&in);
    uint64_t outcome = cursor_big_endian(&in, 2);
    cursor_bytes(&in, 2);
    *payload = cursor_bytes(&in, size ? size - IPC_HEADER_SIZE : 0);
    if (!size || in.overrun || (outcome != REPLY_SUCCESS && outcome != REPLY_FAILURE))
        return error_new("what its diagnostics socket sent is not the .NET diagnostics protocol");
    if (outcome == REPLY_SUCCESS)
        return NULL;
    in = cursor_over(*payload);
    return error_for_code((uint32_t)cursor_little_endian(&in, 4));
}

/* Takes one number of a dotted version. */
static unsigned long next_version_part(char **rest) {
    unsigned long part = strtoul(*rest, rest, 10);
    if (**rest == '.')
        (*rest)++;
    return part;
}

/* Takes a UTF-16 string, with its terminator. */
static struct bytes next_string(struct cursor *in) {
    return cursor_bytes(in, 2 * cursor_little_endian(in, 4));
}

struct ipc_process ipc_parse_process(struct bytes payload) {
    enum { PID_AND_GUID = 24, STRINGS_BEFORE_ASSEMBLY = 3 }; /* the command line, the system and the architecture */
    struct ipc_process process = {0};
    struct cursor in = cursor_over(payload);
    cursor_bytes(&in, PID_AND_GUID);
    for (int i = 0; i < STRINGS_BEFORE_ASSEMBLY; i++)
        next_string(&in);
    process.has_started = next_string(&in).length > 2;
    in = cursor_over(next_string(&in));
    for (size_t i = 0; i + 1 < sizeof process.version; i++) {
        uint64_t unit = cursor_little_endian(&in, 2);
        if (unit <= ' ' || unit > 'z' || unit == '+')
            break;
        process.version[i] = (char)unit;
    }
    char *rest = process.version;
    process.major = next_version_part(&rest);
    process.minor = next_version_part(&rest);
    process.patch = next_version_part(&rest);
    return process;
}
