#include "sources/dotnet/ipc_call.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { CHUNK_BYTES = 64 << 10 };

void ipc_call_close(struct ipc_call *call) {
    if (!call->loop)
        return;
    loop_unwatch(TAKE(call->loop), &call->watch);
    close(call->watch.fd);
    buffer_free(&call->reply);
}

static void deliver_reply(struct ipc_call *call) {
    AUTO_BUFFER reply = {0};
    buffer_add(&reply, buffer_bytes(&call->reply));
    struct bytes payload = {0};
    AUTO(error) err = NULL;
    if (reply.length)
        err = ipc_parse_reply(buffer_bytes(&reply), &payload);
    else
        err = error_new("the process hung up without an answer; it has probably ended");
    if (err || !call->on_data)
        ipc_call_close(call);
    if (call->on_reply)
        call->on_reply(call->context, err, payload);
}

static size_t missing_bytes(const struct ipc_call *call) {
    return ipc_reply_size(buffer_bytes(&call->reply)) - call->reply.length;
}

/* Returns false if there is nothing to read yet. At the end, or after an error, `chunk` is empty. */
static bool receive(const struct ipc_call *call, char *buffer, size_t size, struct bytes *chunk) {
    ssize_t length = read(call->watch.fd, buffer, size);
    *chunk = (struct bytes){buffer, (size_t)MAX(length, 0)};
    return length >= 0 || (errno != EAGAIN && errno != EINTR);
}

static void on_readable(void *context) {
    struct ipc_call *call = context;
    char buffer[CHUNK_BYTES];
    struct bytes chunk;
    while (missing_bytes(call)) {
        if (!receive(call, buffer, missing_bytes(call), &chunk))
            return;
        buffer_add(&call->reply, chunk);
        if (!chunk.length || !missing_bytes(call)) {
            deliver_reply(call);
            return;
        }
    }
    if (!receive(call, buffer, sizeof buffer, &chunk))
        return;
    if (!chunk.length)
        ipc_call_close(call);
    call->on_data(call->context, chunk);
}

struct error *ipc_call_start(struct ipc_call *call, struct loop *loop, const struct diagnostics_socket *diagnostics,
                             struct bytes request) {
    int fd = -1;
    struct error *err = diagnostics_socket_connect(diagnostics, &fd);
    if (err)
        return err;
    /* A request is far smaller than a new socket's buffer. */
    if (send(fd, request.data, request.length, MSG_NOSIGNAL) != (ssize_t)request.length) {
        err = error_from_errno(errno, "its diagnostics socket takes no command");
        close(fd);
        return err;
    }
    call->loop = loop;
    call->watch = (struct fd_watch){on_readable, call, fd};
    loop_watch(loop, &call->watch);
    return NULL;
}
