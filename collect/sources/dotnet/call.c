#include "sources/dotnet/call.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10 };

void call_close(struct call *call) {
    if (!call->loop)
        return;
    loop_unwatch(TAKE(call->loop), &call->watch);
    close(call->watch.descriptor);
    buffer_free(&call->reply);
}

static void answer(struct call *call) {
    AUTO_BUFFER reply = {0};
    buffer_add(&reply, buffer_bytes(&call->reply));
    struct bytes payload = {0};
    AUTO(error) err = reply.length ? ipc_parse_reply(buffer_bytes(&reply), &payload)
                                   : error_new("the process hung up without an answer; it has probably ended");
    if (err || !call->streamed)
        call_close(call);
    if (call->answered)
        call->answered(call->context, err, payload);
}

static size_t missing(const struct call *call) {
    return ipc_reply_size(buffer_bytes(&call->reply)) - call->reply.length;
}

/* False if there is nothing to read yet. At the end, or after a failure, `chunk` is empty. */
static bool receive(const struct call *call, char *room, size_t size, struct bytes *chunk) {
    ssize_t length = read(call->watch.descriptor, room, size);
    *chunk = (struct bytes){room, (size_t)MAX(length, 0)};
    return length >= 0 || (errno != EAGAIN && errno != EINTR);
}

static void on_readable(void *context) {
    struct call *call = context;
    char room[CHUNK_BYTES];
    struct bytes chunk;
    while (missing(call)) {
        if (!receive(call, room, missing(call), &chunk))
            return;
        buffer_add(&call->reply, chunk);
        if (!chunk.length || !missing(call)) {
            answer(call);
            return;
        }
    }
    if (!receive(call, room, sizeof room, &chunk))
        return;
    if (!chunk.length)
        call_close(call);
    call->streamed(call->context, chunk);
}

struct error *call_start(struct call *call, struct loop *loop, const struct diagnostics *diagnostics,
                         struct bytes request) {
    int connection = -1;
    struct error *err = diagnostics_connect(diagnostics, &connection);
    if (err)
        return err;
    /* A request is far smaller than a new socket's buffer. */
    if (send(connection, request.data, request.length, MSG_NOSIGNAL) != (ssize_t)request.length) {
        err = error_from_errno(errno, "its diagnostics socket takes no command");
        close(connection);
        return err;
    }
    call->loop = loop;
    call->watch = (struct watch){on_readable, call, connection};
    loop_watch(loop, &call->watch);
    return NULL;
}
