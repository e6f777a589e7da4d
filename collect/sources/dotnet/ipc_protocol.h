/* Encodes the requests and parses the replies of .NET's diagnostics IPC protocol. Replies are untrusted. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* The command set is in the high byte, and the command id in the low byte. */
enum ipc_command {
    IPC_STOP_TRACING = 0x0201,
    IPC_COLLECT_TRACING = 0x0203,
    IPC_PROCESS_INFO = 0x0404,
    IPC_ENABLE_PERF_MAP = 0x0405,
    IPC_DISABLE_PERF_MAP = 0x0406,
};

enum { IPC_HEADER_SIZE = 20 };

struct ipc_provider {
    const char *name, *arguments; /* ASCII */
    uint64_t keywords;
    uint32_t level;
};

/* Each writes a whole request to `out`, which must be empty. The payload is the low `size` bytes of `value`. */
void ipc_request(struct buffer *out, enum ipc_command command, uint64_t value, size_t size);
void ipc_request_trace(struct buffer *out, const struct ipc_provider *providers, size_t count, bool rundown);

/* The size of the reply that starts with `head`, as far as it is known yet. It is under 64 KiB, and is the header's
 * size for an invalid header. Once that many bytes have arrived, the reply can be parsed. */
size_t ipc_reply_size(struct bytes head);

/* `payload` points into `reply`. Returns an error if the runtime refused, or if the reply is malformed. */
struct error *ipc_parse_reply(struct bytes reply, struct bytes *payload) MUST_USE;

struct ipc_process {
    char version[64]; /* the runtime's, without the commit: "8.0.15", or "" */
    unsigned long major, minor, patch;
    bool has_started; /* its entry assembly has been loaded */
};

/* Parses the payload of the reply to IPC_PROCESS_INFO. Missing fields are zero. */
struct ipc_process ipc_parse_process(struct bytes payload);
