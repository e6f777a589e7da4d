/* One command to the runtime, on a connection of its own and on the run's loop. The runtime answers one command at a
 * time, in the order of their connections. A call is embedded in its owner. */
#pragma once

#include "net/loop.h"
#include "sources/dotnet/diagnostics.h"
#include "sources/dotnet/ipc.h"

struct call {
    /* Optional. `err` is borrowed. After one, or without `streamed`, the call is closed by then. */
    void (*answered)(void *context, const struct error *err, struct bytes payload);
    /* Optional: what follows the reply, and at its end nothing, when the call is closed. */
    void (*streamed)(void *context, struct bytes chunk);
    void *context;

    struct loop *loop; /* NULL while it is closed */
    struct watch watch;
    struct buffer reply;
};

struct error *call_start(struct call *call, struct loop *loop, const struct diagnostics *diagnostics,
                         struct bytes request) MUST_USE;

/* The runtime still carries out a command that was sent, and ends a trace. A closed call is fine. */
void call_close(struct call *call);

static inline bool call_is_open(const struct call *call) {
    return call->loop;
}
