/* One command to the runtime, on a connection of its own and on the run's loop. The runtime answers one command at a
 * time, in the order of their connections. A call is embedded in its owner. */
#pragma once

#include "net/loop.h"
#include "sources/dotnet/diagnostics_socket.h"
#include "sources/dotnet/ipc_protocol.h"

struct ipc_call {
    /* Optional. `err` is borrowed. After one, or without `streamed`, the call is closed by then. */
    void (*on_reply)(void *context, const struct error *err, struct bytes payload);
    /* Optional: what follows the reply, and at its end nothing, when the call is closed. */
    void (*on_data)(void *context, struct bytes chunk);
    void *context;

    struct loop *loop; /* NULL while it is closed */
    struct fd_watch watch;
    struct buffer reply;
};

struct error *ipc_call_start(struct ipc_call *call, struct loop *loop, const struct diagnostics_socket *diagnostics,
                             struct bytes request) MUST_USE;

/* The runtime still carries out a command that was sent, and ends a trace. A closed call is fine. */
void ipc_call_close(struct ipc_call *call);

static inline bool ipc_call_is_open(const struct ipc_call *call) {
    return call->loop;
}
