#include "net/loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/vec.h"
#include "net/libcurl.h"

struct loop {
    int epoll_fd;
    CURLM *multi;
    struct timer curl_timer;
    VEC(struct timer *) timers;
    VEC(struct fd_watch *) watches; /* by fd; an fd without a watch is libcurl's */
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
    if (!timer->armed)
        return;
    size_t index = 0;
    while (loop->timers.items[index] != timer)
        index++;
    loop->timers.items[index] = *vec_last(&loop->timers);
    loop->timers.count--;
    timer->armed = false;
}

static struct timer *earliest_timer(const struct loop *loop) {
    struct timer *earliest = NULL;
    vec_each(timer, &loop->timers)
        if (!earliest || (*timer)->due < earliest->due)
            earliest = *timer;
    return earliest;
}

/* Adds `fd` to the epoll set, changes its events, or removes it if there are none. */
static void set_events(struct loop *loop, int fd, uint32_t events) {
    struct epoll_event event = {.events = events, .data.fd = fd};
    if (!events)
        epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
    else if (epoll_ctl(loop->epoll_fd, EPOLL_CTL_MOD, fd, &event) != 0)
        epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

void loop_watch(struct loop *loop, struct fd_watch *watch) {
    *vec_at(&loop->watches, (size_t)watch->fd) = watch;
    set_events(loop, watch->fd, EPOLLIN);
}

void loop_unwatch(struct loop *loop, struct fd_watch *watch) {
    *vec_at(&loop->watches, (size_t)watch->fd) = NULL;
    set_events(loop, watch->fd, 0);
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

/* Lets libcurl work on a socket or a timeout, and then reports the finished transfers. */
static void drive_curl(struct loop *loop, curl_socket_t socket) {
    int count = 0;
    curl_multi_socket_action(loop->multi, socket, 0, &count);
    for (;;) {
        const CURLMsg *message = curl_multi_info_read(loop->multi, &count);
        if (!message)
            return;
        struct loop_transfer *transfer = transfer_of(message->easy_handle);
        CURLcode result = libcurl_result(message->data.result);
        loop_remove_transfer(loop, transfer);
        transfer->done(transfer->context, result);
    }
}

static int on_curl_socket(CURL *easy, curl_socket_t socket, int what, void *loop, void *unused) {
    (void)unused;
    if (what != CURL_POLL_REMOVE) {
        struct loop_transfer *transfer = transfer_of(easy);
        if (transfer)
            transfer->socket = socket;
    }
    uint32_t events = 0;
    if (what & CURL_POLL_IN)
        events |= EPOLLIN;
    if (what & CURL_POLL_OUT)
        events |= EPOLLOUT;
    set_events(loop, socket, events);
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
    /* libcurl rounds its deadline down, and does not report the same deadline twice. So ask again. */
    long milliseconds = -1;
    curl_multi_timeout(loop->multi, &milliseconds);
    on_curl_timeout(loop->multi, milliseconds, loop);
}

struct error *loop_new(struct loop **result) {
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0)
        return error_from_errno(errno, "the event loop can't be made");
    curl_global_init(CURL_GLOBAL_DEFAULT);
    struct loop *loop = xmalloc(sizeof *loop);
    *loop = (struct loop){.epoll_fd = epoll_fd,
                          .multi = alloc_check(curl_multi_init()),
                          .curl_timer = {.fire = on_curl_timer, .context = loop}};
    curl_multi_setopt(loop->multi, CURLMOPT_SOCKETFUNCTION, on_curl_socket);
    curl_multi_setopt(loop->multi, CURLMOPT_SOCKETDATA, loop);
    curl_multi_setopt(loop->multi, CURLMOPT_TIMERFUNCTION, on_curl_timeout);
    curl_multi_setopt(loop->multi, CURLMOPT_TIMERDATA, loop);
    *result = loop;
    return NULL;
}

void loop_free(struct loop *loop) {
    curl_multi_cleanup(loop->multi);
    curl_global_cleanup();
    close(loop->epoll_fd);
    vec_free(&loop->timers);
    vec_free(&loop->watches);
    free(loop);
}

static int milliseconds_to_sleep(const struct loop *loop) {
    int64_t delay = HOUR;
    const struct timer *next = earliest_timer(loop);
    if (next)
        delay = MIN(next->due - loop_now(), HOUR);
    if (delay <= 0)
        return 0;
    return (int)((delay + MILLISECOND - 1) / MILLISECOND);
}

/* A timer that is armed meanwhile is due at `now` or later, so it waits for the next iteration. */
static void fire_due_timers(struct loop *loop) {
    int64_t now = loop_now();
    for (struct timer *timer = earliest_timer(loop); timer && timer->due < now; timer = earliest_timer(loop)) {
        loop_disarm(loop, timer);
        timer->fire(timer->context);
    }
}

static void run_iteration(struct loop *loop, int timeout_ms) {
    struct epoll_event events[64];
    int count = epoll_wait(loop->epoll_fd, events, COUNT_OF(events), timeout_ms);
    for (int i = 0; i < count; i++) {
        int fd = events[i].data.fd;
        const struct fd_watch *watch = *vec_at(&loop->watches, (size_t)fd);
        if (watch)
            watch->readable(watch->context);
        else
            drive_curl(loop, fd);
    }
    fire_due_timers(loop);
}

void loop_run_once(struct loop *loop) {
    run_iteration(loop, milliseconds_to_sleep(loop));
}

void loop_poll(struct loop *loop) {
    run_iteration(loop, 0);
}
