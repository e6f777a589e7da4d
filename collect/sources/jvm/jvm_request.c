#include "sources/jvm/jvm_request.h"

#include <sys/socket.h>

#include "base/fixed_limits.h"
#include "base/units.h"
#include "os/fd.h"
#include "sources/jvm/jvm_attach.h"

enum { CHUNK_BYTES = 64 << 10, MAX_QUOTED_BYTES = 200 };

void jvm_request_close(struct jvm_request *request) {
    if (!request->loop)
        return;
    loop_unwatch(TAKE(request->loop), &request->watch);
    close(request->watch.fd);
    buffer_free(&request->reply);
}

/* A reply is a line with a status, 0 for success, and then the command's output. */
static struct error *parse_reply(struct bytes *reply) {
    if (!reply->length)
        return error_new("the JVM hung up without an answer");
    if (reply->length > MAX_JVM_REPLY_BYTES)
        return error_new("the JVM's answer is over %s", units_size(MAX_JVM_REPLY_BYTES).text);
    if (bytes_is(bytes_cut(reply, '\n'), "0"))
        return NULL;
    struct bytes reason = bytes_prefix(bytes_cut(reply, '\n'), MAX_QUOTED_BYTES);
    return error_new("the JVM refused: %.*s", BYTES_ARG(reason));
}

static void on_readable(void *context) {
    struct jvm_request *request = context;
    char chunk[CHUNK_BYTES];
    ssize_t length = read(request->watch.fd, chunk, sizeof chunk);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    buffer_add(&request->reply, (struct bytes){chunk, (size_t)MAX(length, 0)});
    if (length > 0 && request->reply.length <= MAX_JVM_REPLY_BYTES)
        return;

    AUTO_BUFFER reply = request->reply;
    request->reply = (struct buffer){0};
    jvm_request_close(request);
    struct bytes output = buffer_bytes(&reply);
    AUTO(error) err = parse_reply(&output);
    request->done(request->context, err, output);
}

struct error *jvm_request_start(struct jvm_request *request, struct loop *loop, pid_t pid, const char *command,
                                const char *argument) {
    AUTO_CLOSE int fd = -1;
    struct error *err = jvm_attach_connect(pid, &fd);
    if (err)
        return err;
    /* The protocol's version, the command and always three arguments. */
    const char *words[] = {"1", command, argument, "", ""};
    AUTO_BUFFER message = {0};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        buffer_add(&message, (struct bytes){words[i], strlen(words[i]) + 1});
    if (send(fd, message.data, message.length, MSG_NOSIGNAL) != (ssize_t)message.length)
        return error_from_errno(errno, "the JVM's attach socket takes no command");
    request->loop = loop;
    request->watch = (struct fd_watch){on_readable, request, fd_take(&fd)};
    loop_watch(loop, &request->watch);
    return NULL;
}
