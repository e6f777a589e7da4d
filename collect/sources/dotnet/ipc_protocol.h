/* The messages of .NET's diagnostics protocol, as bytes. A reply comes from an untrusted process. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* A command's set in the high byte, and its id in the low one. */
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

/* Each puts a whole request in `out`, which is empty. `value` is the payload, and has `size` bytes, or none. */
void ipc_request(struct buffer *out, enum ipc_command command, uint64_t value, size_t size);
void ipc_request_trace(struct buffer *out, const struct ipc_provider *providers, size_t count, bool rundown);

/* How long the reply that starts with `head` is, as far as can be told yet: under 64 KiB, and for something that is
 * no reply, no more than a header. Once it is that long, it can be parsed. */
size_t ipc_reply_size(struct bytes head);

/* `payload` is a part of `reply`. The error is the runtime's refusal, or says that this is no reply. */
struct error *ipc_parse_reply(struct bytes reply, struct bytes *payload) MUST_USE;

struct ipc_process {
    char version[64]; /* the runtime's, without the commit: "8.0.15", or "" */
    unsigned long major, minor, patch;
    bool has_started; /* its entry assembly has been loaded */
};

/* From the payload that answers IPC_PROCESS_INFO. What it lacks is zero. */
struct ipc_process ipc_parse_process(struct bytes payload);
