/* One command to a JVM, on its own connection and on the event loop. A request is embedded in its owner. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "net/loop.h"

struct jvm_request {
    /* Both arguments are borrowed. The request is already closed, and may be started again. */
    void (*done)(void *context, const struct error *err, struct bytes output);
    void *context;

    struct loop *loop; /* NULL while it is closed */
    struct fd_watch watch;
    struct buffer reply;
};

struct error *jvm_request_start(struct jvm_request *request, struct loop *loop, pid_t pid, const char *command,
                                const char *argument) MUST_USE;

/* The JVM still carries out a command that was sent. Accepts a closed request. */
void jvm_request_close(struct jvm_request *request);

static inline bool jvm_request_is_open(const struct jvm_request *request) {
    return request->loop != NULL;
}
