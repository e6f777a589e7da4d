/* The one event loop: timers, file descriptors and libcurl's transfers, on one thread.
 * Timers, watches and transfers are embedded in their owners, who take them out of the loop before freeing them. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"
#include "base/timestamp.h"

struct loop;

struct error *loop_new(struct loop **made) MUST_USE;
void loop_free(struct loop *loop);
DEFINE_AUTO(loop, loop_free)

/* The loop's clock, in nanoseconds. It never steps, and says nothing of the date. */
int64_t loop_now(void);

/* Sleeps until something happens, and handles it. */
void loop_run_once(struct loop *loop);

/* Handles what is ready, without sleeping. A timer may call it, to keep all else going during long work. */
void loop_poll(struct loop *loop);

struct timer {
    void (*fire)(void *context);
    void *context;
    int64_t due;
    bool armed;
};

/* Fires once, in a later turn, when the loop's clock has reached `due`. An armed timer is moved. */
void loop_arm(struct loop *loop, struct timer *timer, int64_t due);
void loop_disarm(struct loop *loop, struct timer *timer);

/* For what epoll can wait on: pipes, sockets and the like, but no regular file. It should not block. */
struct fd_watch {
    void (*readable)(void *context); /* also at its end */
    void *context;
    int fd;
};

void loop_watch(struct loop *loop, struct fd_watch *watch);
void loop_unwatch(struct loop *loop, struct fd_watch *watch);

struct loop_transfer {
    void (*done)(void *context, CURLcode result); /* by then it has left the loop */
    void *context;
    CURL *easy;
    curl_socket_t socket; /* the one that it last waited on */
};

/* Neither may be called from one of libcurl's own callbacks. */
void loop_add_transfer(struct loop *loop, struct loop_transfer *transfer);
void loop_remove_transfer(struct loop *loop, struct loop_transfer *transfer);
