#include "commands/broker/channel.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/socket.h>

#include "os/fd.h"

enum { LONGEST_TEXT = 1 << 30, STEP = 64 << 10 };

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

bool channel_send(int end, uint32_t kind, struct bytes text, int descriptor) {
    struct channel_header header = {kind, (uint32_t)text.length};
    struct control_buffer attachment = {0};
    struct msghdr parts = {.msg_iov = &(struct iovec){&header, sizeof header}, .msg_iovlen = 1};
    if (descriptor >= 0) {
        parts.msg_control = attachment.bytes;
        parts.msg_controllen = sizeof attachment.bytes;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&parts);
        *rights =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    }
    ssize_t sent = 0;
    while (text.length <= LONGEST_TEXT && (sent = sendmsg(end, &parts, 0)) < 0 && errno == EINTR)
        continue;
    return sent == sizeof header && fd_write(end, text) == text.length;
}

static bool receive_text(int end, size_t length, struct buffer *text) {
    while (text->length < length) {
        size_t step = MIN(length - text->length, STEP);
        ssize_t got = read(end, buffer_reserve(text, step), step);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        buffer_set_length(text, text->length + (size_t)MAX(got, 0));
    }
    return true;
}

bool channel_receive(int end, struct channel_message *message) {
    channel_message_free(message);
    struct channel_header header = {0};
    struct control_buffer attachment = {0};
    struct msghdr parts = {.msg_iov = &(struct iovec){&header, sizeof header},
                           .msg_iovlen = 1,
                           .msg_control = attachment.bytes,
                           .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t got = 0;
    while ((got = recvmsg(end, &parts, 0)) < 0 && errno == EINTR)
        continue;
    const struct cmsghdr *rights = got > 0 ? CMSG_FIRSTHDR(&parts) : NULL;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int))) {
        memcpy(&message->fd, CMSG_DATA(rights), sizeof(int));
        fcntl(message->fd, F_SETFD, FD_CLOEXEC);
    }
    message->kind = header.kind;
    return got == sizeof header && header.length <= LONGEST_TEXT && receive_text(end, header.length, &message->text);
}
