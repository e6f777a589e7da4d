/* One EventPipe trace, from the command that starts it to its file in the spool. It is embedded in its owner. */
#pragma once

#include "formats/nettrace/nettrace.h"
#include "run/target.h"
#include "sources/dotnet/call.h"

enum session_outcome {
    SESSION_WHOLE,    /* it was stopped, and has ended */
    SESSION_FAILED,   /* and that has been told */
    SESSION_DESERTED, /* the process ended it, as it does only by exiting */
};

struct session {
    /* The owner's to set. */
    struct target *target;
    const struct diagnostics *diagnostics;
    struct nettrace *process; /* gets the trace, as it was redacted */
    void (*ended)(void *context, enum session_outcome outcome);
    void *context;

    struct call trace, stop;
    struct timer timer;
    struct spool_file *file; /* from the runtime's answer on */
    char *name;
    int64_t length;
    uint64_t id, size, enough;
    bool is_stopping;
};

/* The session must not be running. It stops `length` after the runtime's answer, or when it has `enough` bytes.
 * `name` is its file's, and is taken over. */
void session_start(struct session *session, struct bytes request, char *name, int64_t length, uint64_t enough);

/* Asks for the end, which comes after the rundown. */
void session_stop(struct session *session);

/* Hangs up, keeps what has arrived, and enters the failure. Neither does anything unless the session is running. */
void session_abandon(struct session *session);

static inline bool session_is_running(const struct session *session) {
    return session->name;
}
