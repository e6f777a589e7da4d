#include "sources/dotnet/eventpipe_session.h"

#include "base/cursor.h"
#include "base/fixed_limits.h"
#include "base/units.h"

static void keep_file(struct eventpipe_session *session, enum eventpipe_outcome outcome) {
    struct target *target = session->target;
    struct spool_file *file = TAKE(session->file);
    spool_label(file)->duration = run_context_date(target->context) - spool_label(file)->start;
    AUTO(stream) content = NULL;
    AUTO(error) seal_err = spool_seal(file, &content);
    AUTO(error) read_err = NULL;
    if (content)
        read_err = nettrace_read_trace(session->process, content);
    /* A process that dies while its session is stopping leaves a truncated trace. Its exit is reported separately. */
    if (read_err && outcome == EVENTPIPE_COMPLETE && !target_has_ended(target))
        target_fail(target, CAPTURE_TRACE, session->name, "%s", error_message(read_err));
    if (session->size && (seal_err || target_wants(target, CAPTURE_TRACE)))
        target_check(target, CAPTURE_TRACE, session->name, spool_keep(file));
    else
        spool_discard(file);
}

static void end_session(struct eventpipe_session *session, enum eventpipe_outcome outcome) {
    ipc_call_close(&session->trace);
    ipc_call_close(&session->stop);
    loop_disarm(session->target->context->loop, &session->timer);
    if (session->file)
        keep_file(session, outcome);
    free(TAKE(session->name));
    session->on_end(session->context, outcome);
}

static void fail_session(struct eventpipe_session *session, const char *reason) {
    target_fail(session->target, CAPTURE_TRACE, session->name, "%s", reason);
    end_session(session, EVENTPIPE_FAILED);
}

static void on_stop_reply(void *context, const struct error *err, struct bytes payload) {
    (void)payload;
    struct eventpipe_session *session = context;
    session->is_stopping = !err;
}

/* If the command cannot be sent, the process is exiting, and the trace's own connection will close. */
static void send_stop(struct eventpipe_session *session) {
    AUTO_BUFFER request = {0};
    ipc_request(&request, IPC_STOP_TRACING, session->id, sizeof session->id);
    session->stop = (struct ipc_call){.on_reply = on_stop_reply, .context = session};
    AUTO(error) err =
        ipc_call_start(&session->stop, session->target->context->loop, session->diagnostics, buffer_bytes(&request));
    session->is_stopping = !err;
}

void eventpipe_session_stop(struct eventpipe_session *session) {
    if (!eventpipe_session_is_running(session) || session->is_stopping)
        return;
    session->is_stopping = true;
    if (session->file)
        send_stop(session);
}

static void on_duration_elapsed(void *session) {
    eventpipe_session_stop(session);
}

static void on_start_reply(void *context, const struct error *err, struct bytes payload) {
    struct eventpipe_session *session = context;
    if (err) {
        fail_session(session, error_message(err));
        return;
    }
    struct cursor in = cursor_over(payload);
    session->id = cursor_little_endian(&in, sizeof session->id);
    session->file = target_create_file(session->target, session->name, "trace", SPOOL_GROWING);
    if (session->is_stopping)
        send_stop(session);
    else
        loop_arm(session->target->context->loop, &session->timer, loop_now() + session->duration);
}

static void on_data(void *context, struct bytes chunk) {
    struct eventpipe_session *session = context;
    session->size += chunk.length;
    if (!chunk.length) {
        end_session(session, session->is_stopping ? EVENTPIPE_COMPLETE : EVENTPIPE_PROCESS_EXITED);
    } else if (!spool_write(session->file, chunk)) {
        end_session(session, EVENTPIPE_FAILED);
    } else if (session->size > session->max_bytes + MAX_DOTNET_RUNDOWN_BYTES) {
        fail_session(session, "the runtime kept sending long after it was told to stop; what had arrived is kept");
    } else if (session->size > session->max_bytes && !session->is_stopping) {
        target_note(session->target, CAPTURE_TRACE, "%s was ended early, at %s", session->name,
                    units_size((double)session->max_bytes).text);
        eventpipe_session_stop(session);
    }
}

void eventpipe_session_start(struct eventpipe_session *session, struct bytes request, char *name, int64_t duration,
                             uint64_t max_bytes) {
    session->trace = (struct ipc_call){.on_reply = on_start_reply, .on_data = on_data, .context = session};
    session->timer = (struct timer){.fire = on_duration_elapsed, .context = session};
    session->name = name;
    session->duration = duration;
    session->max_bytes = max_bytes;
    session->size = 0;
    session->is_stopping = false;
    AUTO(error) err = ipc_call_start(&session->trace, session->target->context->loop, session->diagnostics, request);
    if (err)
        fail_session(session, error_message(err));
}

void eventpipe_session_abandon(struct eventpipe_session *session) {
    if (!eventpipe_session_is_running(session))
        return;
    if (session->file)
        fail_session(
            session,
            "the runtime did not finish the trace in time; what had arrived is kept, and --patience waits longer");
    else
        fail_session(session, "the runtime did not start the trace in time");
}
