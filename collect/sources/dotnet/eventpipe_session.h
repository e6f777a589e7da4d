/* One EventPipe trace, from the command that starts it to its file in the spool. It is embedded in its owner. */
#pragma once

#include "core/target.h"
#include "formats/nettrace/nettrace.h"
#include "sources/dotnet/ipc_call.h"

enum eventpipe_outcome {
    EVENTPIPE_COMPLETE,       /* it was stopped, and has ended */
    EVENTPIPE_FAILED,         /* and that has been told */
    EVENTPIPE_PROCESS_EXITED, /* the process ended it, as it does only by exiting */
};

struct eventpipe_session {
    /* The owner's to set. */
    struct target *target;
    const struct diagnostics_socket *diagnostics;
    struct nettrace *process; /* gets the trace, as it was redacted */
    void (*on_end)(void *context, enum eventpipe_outcome outcome);
    void *context;

    struct ipc_call trace, stop;
    struct timer timer;
    struct spool_file *file; /* from the runtime's answer on */
    char *name;
    int64_t duration;
    uint64_t id, size, max_bytes;
    bool is_stopping;
};

/* The session must not be running. It stops `length` after the runtime's answer, or when it has `enough` bytes.
 * `name` is its file's, and is taken over. */
void eventpipe_session_start(struct eventpipe_session *session, struct bytes request, char *name, int64_t length,
                             uint64_t enough);

/* Asks for the end, which comes after the rundown. */
void eventpipe_session_stop(struct eventpipe_session *session);

/* Hangs up, keeps what has arrived, and enters the failure. Neither does anything unless the session is running. */
void eventpipe_session_abandon(struct eventpipe_session *session);

static inline bool eventpipe_session_is_running(const struct eventpipe_session *session) {
    return session->name;
}
