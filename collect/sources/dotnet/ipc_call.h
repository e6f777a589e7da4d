/* One command to the .NET runtime, on its own connection and on the event loop. The runtime handles one command at a
 * time, in the order of their connections. A call is embedded in its owner. */
#pragma once

#include "net/loop.h"
#include "sources/dotnet/diagnostics_socket.h"
#include "sources/dotnet/ipc_protocol.h"

struct ipc_call {
    /* Optional. `err` is borrowed. After an error, or if there is no `on_data`, the call is already closed. */
    void (*on_reply)(void *context, const struct error *err, struct bytes payload);
    /* Optional. Gets the data that follows the reply. An empty chunk marks the end, and then the call is already
     * closed. */
    void (*on_data)(void *context, struct bytes chunk);
    void *context;

    struct loop *loop; /* NULL while it is closed */
    struct fd_watch watch;
    struct buffer reply;
};

struct error *ipc_call_start(struct ipc_call *call, struct loop *loop, const struct diagnostics_socket *diagnostics,
                             struct bytes request) MUST_USE;

/* The runtime still carries out a command that was sent, and it ends a trace whose connection closes. Accepts a
 * closed call. */
void ipc_call_close(struct ipc_call *call);

static inline bool ipc_call_is_open(const struct ipc_call *call) {
    return call->loop != NULL;
}
