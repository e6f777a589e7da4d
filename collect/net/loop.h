/* The collector's event loop: timers, file descriptors and libcurl transfers, on one thread, with epoll.
 * Timers, watches and transfers are embedded in their owners, which must remove them before they are freed.
 *
 * A callback must not wait for a server or another program, and should return within about 100ms. Longer work is done
 * in slices from a timer, as for logs, or calls loop_poll, as for --include. These can still hold the loop. The times
 * are CPU time plus blocked time, in a release build on a busy machine with two cores:
 *
 * - Reading /proc, which is not sliced, so that a snapshot shows one moment. The scan for system.json takes 0.1s on a
 *   host with 3,000 processes. If all of them are in the target's tree, each native source takes up to 0.6s to read
 *   them, and a whole snapshot about 2s.
 * - system/blocking_call.h, which waits for its child: up to 0.1s for each call, or 2s while the child is runnable.
 * - Loading a binary's symbols and unwind tables, once: 0.1s to 0.25s for node, the JVM or LLVM.
 * - Closing the I/O profile's tracepoints, when the run stops: the kernel takes 0.1s to 0.2s.
 * - Checking a complete reply: 50ms for 20 MB of metrics or JSON, and 40ms for a trace of 28 MiB.
 * - Waiting for a command's exec, at the first snapshot: under 15ms.
 * - Reading and writing regular files, for as long as their file system takes. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"
#include "base/timestamp.h"

struct loop;

struct error *loop_new(struct loop **result) MUST_USE;
void loop_free(struct loop *loop);
DEFINE_AUTO(loop, loop_free)

/* The loop's clock: monotonic, in nanoseconds. */
int64_t loop_now(void);

/* Waits for the next events or timers, and handles them. */
void loop_run_once(struct loop *loop);

/* Handles what is ready, without waiting. A timer's callback may call it during long work, to keep the loop running. */
void loop_poll(struct loop *loop);

struct timer {
    void (*fire)(void *context);
    void *context;
    int64_t due;
    bool armed;
};

/* Fires once, in a later iteration, when the loop's clock has reached `due`. An armed timer is rescheduled. */
void loop_arm(struct loop *loop, struct timer *timer, int64_t due);
void loop_disarm(struct loop *loop, struct timer *timer);

/* Watches an fd that epoll supports, such as a pipe or a socket, but not a regular file. It should be non-blocking. */
struct fd_watch {
    void (*readable)(void *context); /* also called at end of file */
    void *context;
    int fd;
};

void loop_watch(struct loop *loop, struct fd_watch *watch);
void loop_unwatch(struct loop *loop, struct fd_watch *watch);

struct loop_transfer {
    void (*done)(void *context, CURLcode result); /* called after it has been removed from the loop */
    void *context;
    CURL *easy;
    curl_socket_t socket; /* the socket that it last waited on */
};

/* Neither may be called from one of libcurl's own callbacks. */
void loop_add_transfer(struct loop *loop, struct loop_transfer *transfer);
void loop_remove_transfer(struct loop *loop, struct loop_transfer *transfer);
