#include "command/write_queue.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum { WRITE_TIMEOUT_US = 20000 };

static void on_alarm(int signal_number) {
    (void)signal_number;
}

/* A write can block even after poll: a terminal may have less room than it takes, and a pipe other writers.
 * SIGALRM interrupts it. */
static ssize_t write_with_timeout(int fd, struct bytes text) {
    struct sigaction previous;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, &previous);
    struct timeval period = {.tv_usec = WRITE_TIMEOUT_US};
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
    ssize_t written = write(fd, text.data, text.length);
    int errnum = errno;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    sigaction(SIGALRM, &previous, NULL);
    errno = errnum;
    return written;
}

bool write_queue_flush(struct write_queue *queue, int timeout_ms) {
    struct buffer *pending = &queue->pending;
    while (pending->length) {
        if (poll(&(struct pollfd){.fd = queue->fd, .events = POLLOUT}, 1, timeout_ms) <= 0)
            return false;
        ssize_t written = write_with_timeout(queue->fd, bytes_prefix(buffer_bytes(pending), PIPE_BUF));
        if (written < 0 && errno != EINTR && errno != EAGAIN)
            break;
        if (written > 0) {
            size_t rest = pending->length - (size_t)written;
            memmove(pending->data, pending->data + written, rest);
            buffer_set_length(pending, rest);
        } else if (timeout_ms >= 0) {
            return false;
        }
    }
    buffer_free(pending);
    return true;
}

void write_queue_add(struct write_queue *queue, const char *text) {
    buffer_add_text(&queue->pending, text);
    write_queue_flush(queue, 0);
}
