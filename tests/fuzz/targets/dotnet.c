/* What a .NET process tells the collector beside its traces: replies on its socket, and the names in its perf map. */
#include "formats/nettrace.h"
#include "fuzz.h"
#include "sources/dotnet/ipc.h"

static void read_reply(struct bytes input) {
    size_t size = ipc_reply_size(input);
    fuzz_require(size >= IPC_HEADER_SIZE && size <= UINT16_MAX);
    struct bytes payload = {0};
    if (fuzz_accepted(ipc_parse_reply(bytes_prefix(input, size), &payload))) {
        struct ipc_process process = ipc_parse_process(payload);
        fuzz_require(strlen(process.version) < sizeof process.version);
    }
    AUTO_BUFFER name = {0};
    nettrace_name_add_mapped(&name, input);
}

const struct fuzz_target dotnet_targets[] = {
    {"dotnet-reply", "collect/sources/dotnet/ipc.c bundle/formats/nettrace_name.c", read_reply},
    {0},
};
