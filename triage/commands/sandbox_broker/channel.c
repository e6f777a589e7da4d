#include "commands/sandbox_broker/channel.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/socket.h>

#include "os/fd.h"

enum { MAX_TEXT_BYTES = 1 << 30, READ_BYTES = 64 << 10 };

struct channel_header {
    uint32_t kind, length;
};

struct control_buffer {
    alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
};

void channel_message_free(struct channel_message *message) {
    buffer_free(&message->text);
    fd_cleanup(&message->fd);
    message->fd = -1;
}

bool channel_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0;
}

bool channel_send(int socket_fd, uint32_t kind, struct bytes text, int fd) {
    struct channel_header header = {kind, (uint32_t)text.length};
    struct control_buffer control = {0};
    struct msghdr msg = {.msg_iov = &(struct iovec){&header, sizeof header}, .msg_iovlen = 1};
    if (fd >= 0) {
        msg.msg_control = control.bytes;
        msg.msg_controllen = sizeof control.bytes;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&msg);
        *rights =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &fd, sizeof fd);
    }
    if (text.length > MAX_TEXT_BYTES)
        return false;
    ssize_t sent = 0;
    do
        sent = sendmsg(socket_fd, &msg, 0);
    while (sent < 0 && errno == EINTR);
    if (sent != sizeof header)
        return false;
    return fd_write(socket_fd, text) == text.length;
}

static bool receive_text(int socket_fd, size_t length, struct buffer *text) {
    while (text->length < length) {
        size_t wanted = MIN(length - text->length, READ_BYTES);
        ssize_t got = read(socket_fd, buffer_reserve(text, wanted), wanted);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        buffer_set_length(text, text->length + (size_t)MAX(got, 0));
    }
    return true;
}

bool channel_receive(int socket_fd, struct channel_message *message) {
    channel_message_free(message);
    struct channel_header header = {0};
    struct control_buffer control = {0};
    struct msghdr msg = {.msg_iov = &(struct iovec){&header, sizeof header},
                         .msg_iovlen = 1,
                         .msg_control = control.bytes,
                         .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t got = 0;
    do
        got = recvmsg(socket_fd, &msg, 0);
    while (got < 0 && errno == EINTR);
    const struct cmsghdr *rights = got > 0 ? CMSG_FIRSTHDR(&msg) : NULL;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int))) {
        memcpy(&message->fd, CMSG_DATA(rights), sizeof(int));
        fcntl(message->fd, F_SETFD, FD_CLOEXEC);
    }
    message->kind = header.kind;
    if (got != sizeof header || header.length > MAX_TEXT_BYTES)
        return false;
    return receive_text(socket_fd, header.length, &message->text);
}
