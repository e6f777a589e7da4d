#include "sources/dotnet/session.h"

#include "base/cursor.h"
#include "base/limits.h"
#include "base/units.h"

static void keep_file(struct session *session, enum session_outcome outcome) {
    struct target *target = session->target;
    struct spool_file *file = TAKE(session->file);
    spool_label(file)->duration = run_date(target->run) - spool_label(file)->start;
    AUTO(stream) content = NULL;
    AUTO(error) unsealed = spool_seal(file, &content);
    AUTO(error) unread = content ? nettrace_add(session->process, content) : NULL;
    /* A process that dies while its session is being stopped leaves a truncated trace. Its end is reported by itself.
     */
    if (unread && outcome == SESSION_WHOLE && !target_has_ended(target))
        target_fail(target, CAPTURE_TRACE, session->name, "%s", error_message(unread));
    if (session->size && (unsealed || target_wants(target, CAPTURE_TRACE)))
        target_check(target, CAPTURE_TRACE, session->name, spool_keep(file));
    else
        spool_discard(file);
}

static void end(struct session *session, enum session_outcome outcome) {
    call_close(&session->trace);
    call_close(&session->stop);
    loop_disarm(session->target->run->loop, &session->timer);
    if (session->file)
        keep_file(session, outcome);
    free(TAKE(session->name));
    session->ended(session->context, outcome);
}

static void fail(struct session *session, const char *reason) {
    target_fail(session->target, CAPTURE_TRACE, session->name, "%s", reason);
    end(session, SESSION_FAILED);
}

static void on_stop_answered(void *context, const struct error *err, struct bytes payload) {
    (void)payload;
    struct session *session = context;
    session->is_stopping = !err;
}

/* Where the command can't be sent, the process is ending, and the trace's own connection will show it. */
static void send_stop(struct session *session) {
    AUTO_BUFFER request = {0};
    ipc_request(&request, IPC_STOP_TRACING, session->id, sizeof session->id);
    session->stop = (struct call){.answered = on_stop_answered, .context = session};
    AUTO(error) err =
        call_start(&session->stop, session->target->run->loop, session->diagnostics, buffer_bytes(&request));
    session->is_stopping = !err;
}

void session_stop(struct session *session) {
    if (!session_is_running(session) || session->is_stopping)
        return;
    session->is_stopping = true;
    if (session->file)
        send_stop(session);
}

static void on_time_up(void *session) {
    session_stop(session);
}

static void on_answered(void *context, const struct error *err, struct bytes payload) {
    struct session *session = context;
    if (err) {
        fail(session, error_message(err));
        return;
    }
    struct cursor in = cursor_over(payload);
    session->id = cursor_little_endian(&in, sizeof session->id);
    session->file = target_create_file(session->target, session->name, "trace", SPOOL_GROWING);
    if (session->is_stopping)
        send_stop(session);
    else
        loop_arm(session->target->run->loop, &session->timer, loop_now() + session->length);
}

static void on_streamed(void *context, struct bytes chunk) {
    struct session *session = context;
    session->size += chunk.length;
    if (!chunk.length) {
        end(session, session->is_stopping ? SESSION_WHOLE : SESSION_DESERTED);
    } else if (!spool_write(session->file, chunk)) {
        end(session, SESSION_FAILED);
    } else if (session->size > session->enough + LIMIT_DOTNET_RUNDOWN_BYTES) {
        fail(session, "the runtime kept sending long after it was told to stop; what had arrived is kept");
    } else if (session->size > session->enough && !session->is_stopping) {
        target_note(session->target, CAPTURE_TRACE, "%s was ended early, at %s", session->name,
                    units_size((double)session->enough).text);
        session_stop(session);
    }
}

void session_start(struct session *session, struct bytes request, char *name, int64_t length, uint64_t enough) {
    session->trace = (struct call){.answered = on_answered, .streamed = on_streamed, .context = session};
    session->timer = (struct timer){.fire = on_time_up, .context = session};
    session->name = name;
    session->length = length;
    session->enough = enough;
    session->size = 0;
    session->is_stopping = false;
    AUTO(error) err = call_start(&session->trace, session->target->run->loop, session->diagnostics, request);
    if (err)
        fail(session, error_message(err));
}

void session_abandon(struct session *session) {
    if (session_is_running(session))
        fail(session, session->file ? "the runtime did not finish the trace in time; what had arrived is kept, and "
                                      "--patience waits longer"
                                    : "the runtime did not start the trace in time");
}
