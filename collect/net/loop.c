#include "net/loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/vec.h"
#include "net/libcurl.h"

struct loop {
    int epoll;
    CURLM *multi;
    struct timer curl_timer;
    VEC(struct timer *) timers;
    VEC(struct fd_watch *) watches; /* by descriptor; one that has none is libcurl's */
};

int64_t loop_now(void) {
    return timestamp_monotonic();
}

void loop_arm(struct loop *loop, struct timer *timer, int64_t due) {
    if (!timer->armed)
        vec_push(&loop->timers, timer);
    timer->armed = true;
    timer->due = MAX(due, loop_now());
}

void loop_disarm(struct loop *loop, struct timer *timer) {
    for (size_t i = 0; timer->armed; i++) {
        if (loop->timers.items[i] == timer) {
            loop->timers.items[i] = loop->timers.items[--loop->timers.count];
            timer->armed = false;
        }
    }
}

static struct timer *earliest_timer(const struct loop *loop) {
    struct timer *earliest = NULL;
    vec_each(timer, &loop->timers)
        if (!earliest || (*timer)->due < earliest->due)
            earliest = *timer;
    return earliest;
}

static void await_events(struct loop *loop, int descriptor, uint32_t events) {
    struct epoll_event event = {.events = events, .data.fd = descriptor};
    if (!events)
        epoll_ctl(loop->epoll, EPOLL_CTL_DEL, descriptor, NULL);
    else if (epoll_ctl(loop->epoll, EPOLL_CTL_MOD, descriptor, &event) != 0)
        epoll_ctl(loop->epoll, EPOLL_CTL_ADD, descriptor, &event);
}

void loop_watch(struct loop *loop, struct fd_watch *watch) {
    *vec_at(&loop->watches, (size_t)watch->fd) = watch;
    await_events(loop, watch->fd, EPOLLIN);
}

void loop_unwatch(struct loop *loop, struct fd_watch *watch) {
    *vec_at(&loop->watches, (size_t)watch->fd) = NULL;
    await_events(loop, watch->fd, 0);
}

static struct loop_transfer *transfer_of(CURL *easy) {
    char *transfer = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &transfer);
    return (struct loop_transfer *)transfer;
}

void loop_add_transfer(struct loop *loop, struct loop_transfer *transfer) {
    transfer->socket = CURL_SOCKET_BAD;
    curl_easy_setopt(transfer->easy, CURLOPT_PRIVATE, transfer);
    curl_multi_add_handle(loop->multi, transfer->easy);
}

void loop_remove_transfer(struct loop *loop, struct loop_transfer *transfer) {
    curl_multi_remove_handle(loop->multi, transfer->easy);
}

static void drive_curl(struct loop *loop, curl_socket_t socket) {
    int count = 0;
    curl_multi_socket_action(loop->multi, socket, 0, &count);
    for (const CURLMsg *message; (message = curl_multi_info_read(loop->multi, &count));) {
        struct loop_transfer *transfer = transfer_of(message->easy_handle);
        CURLcode result = libcurl_result(message->data.result);
        loop_remove_transfer(loop, transfer);
        transfer->done(transfer->context, result);
    }
}

static int on_curl_socket(CURL *easy, curl_socket_t socket, int what, void *loop, void *unused) {
    (void)unused;
    struct loop_transfer *transfer = what == CURL_POLL_REMOVE ? NULL : transfer_of(easy);
    if (transfer)
        transfer->socket = socket;
    await_events(loop, socket, (what & CURL_POLL_IN ? EPOLLIN : 0U) | (what & CURL_POLL_OUT ? EPOLLOUT : 0U));
    return 0;
}

static int on_curl_timeout(CURLM *multi, long milliseconds, void *context) {
    (void)multi;
    struct loop *loop = context;
    if (milliseconds < 0)
        loop_disarm(loop, &loop->curl_timer);
    else
        loop_arm(loop, &loop->curl_timer, loop_now() + milliseconds * MILLISECOND);
    return 0;
}

static void on_curl_timer(void *context) {
    struct loop *loop = context;
    drive_curl(loop, CURL_SOCKET_TIMEOUT);
    /* libcurl rounds its deadline down, and does not repeat one that it has already told of. */
    long milliseconds = -1;
    curl_multi_timeout(loop->multi, &milliseconds);
    on_curl_timeout(loop->multi, milliseconds, loop);
}

struct error *loop_new(struct loop **made) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0)
        return error_from_errno(errno, "the event loop can't be made");
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct loop *loop = *made = xmalloc(sizeof *loop);
    *loop = (struct loop){.epoll = epoll,
                          .multi = alloc_check(curl_multi_init()),
                          .curl_timer = {.fire = on_curl_timer, .context = loop}};
    curl_multi_setopt(loop->multi, CURLMOPT_SOCKETFUNCTION, on_curl_socket);
    curl_multi_setopt(loop->multi, CURLMOPT_SOCKETDATA, loop);
    curl_multi_setopt(loop->multi, CURLMOPT_TIMERFUNCTION, on_curl_timeout);
    curl_multi_setopt(loop->multi, CURLMOPT_TIMERDATA, loop);
    return NULL;
}

void loop_free(struct loop *loop) {
    curl_multi_cleanup(loop->multi);
    curl_global_cleanup();
    close(loop->epoll);
    vec_free(&loop->timers);
    vec_free(&loop->watches);
    free(loop);
}

static int milliseconds_to_sleep(const struct loop *loop) {
    const struct timer *next = earliest_timer(loop);
    int64_t wait = next ? MIN(next->due - loop_now(), HOUR) : HOUR;
    return wait > 0 ? (int)((wait + MILLISECOND - 1) / MILLISECOND) : 0;
}

static void turn(struct loop *loop, int milliseconds) {
    struct epoll_event events[64];
    int count = epoll_wait(loop->epoll, events, COUNT_OF(events), milliseconds);
    for (int i = 0; i < count; i++) {
        const struct fd_watch *watch = *vec_at(&loop->watches, (size_t)events[i].data.fd);
        if (watch)
            watch->readable(watch->context);
        else
            drive_curl(loop, events[i].data.fd);
    }
    int64_t now = loop_now();
    for (struct timer *timer; (timer = earliest_timer(loop)) && timer->due < now;) {
        loop_disarm(loop, timer);
        timer->fire(timer->context);
    }
}

void loop_run_once(struct loop *loop) {
    turn(loop, milliseconds_to_sleep(loop));
}

void loop_poll(struct loop *loop) {
    turn(loop, 0);
}
