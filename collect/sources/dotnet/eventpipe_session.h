/* One EventPipe trace, from the command that starts it to its file in the spool. A session is embedded in its owner. */
#pragma once

#include "core/target.h"
#include "formats/nettrace/nettrace.h"
#include "sources/dotnet/ipc_call.h"

enum eventpipe_outcome {
    EVENTPIPE_COMPLETE,       /* it was stopped, and has ended */
    EVENTPIPE_FAILED,         /* the failure has been reported */
    EVENTPIPE_PROCESS_EXITED, /* the process ended it, which happens only when it exits */
};

struct eventpipe_session {
    /* The owner sets these. */
    struct target *target;
    const struct diagnostics_socket *diagnostics;
    struct nettrace *process; /* gets the trace after redaction */
    void (*on_end)(void *context, enum eventpipe_outcome outcome);
    void *context;

    struct ipc_call trace, stop;
    struct timer timer;
    struct spool_file *file; /* NULL until the runtime has replied */
    char *name;
    int64_t duration;
    uint64_t id, size, max_bytes;
    bool is_stopping;
};

/* The session must not be running. It stops `duration` after the runtime's reply, or once it has `max_bytes`. It
 * takes ownership of `name`, the name of its file. */
void eventpipe_session_start(struct eventpipe_session *session, struct bytes request, char *name, int64_t duration,
                             uint64_t max_bytes);

/* Asks the runtime to stop. The session ends after the rundown. */
void eventpipe_session_stop(struct eventpipe_session *session);

/* Closes the connection, keeps what has arrived, and reports a failure. Like eventpipe_session_stop, it does nothing
 * unless the session is running. */
void eventpipe_session_abandon(struct eventpipe_session *session);

static inline bool eventpipe_session_is_running(const struct eventpipe_session *session) {
    return session->name != NULL;
}
