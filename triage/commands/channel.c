#include "commands/channel.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/socket.h>

#include "base/descriptor.h"

enum { LONGEST_TEXT = 1 << 30, STEP = 64 << 10 };

struct header {
    uint32_t kind, length;
};

struct attachment {
    alignas(struct cmsghdr) char room[CMSG_SPACE(sizeof(int))];
};

void channel_forget(struct message *message) {
    buffer_free(&message->text);
    descriptor_cleanup(&message->descriptor);
    message->descriptor = -1;
}

bool channel_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0;
}

bool channel_send(int end, uint32_t kind, struct bytes text, int descriptor) {
    struct header header = {kind, (uint32_t)text.length};
    struct attachment attachment = {0};
    struct msghdr parts = {.msg_iov = &(struct iovec){&header, sizeof header}, .msg_iovlen = 1};
    if (descriptor >= 0) {
        parts.msg_control = attachment.room;
        parts.msg_controllen = sizeof attachment.room;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&parts);
        *rights =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    }
    ssize_t sent = 0;
    while (text.length <= LONGEST_TEXT && (sent = sendmsg(end, &parts, 0)) < 0 && errno == EINTR)
        continue;
    return sent == sizeof header && descriptor_write(end, text) == text.length;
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

bool channel_receive(int end, struct message *message) {
    channel_forget(message);
    struct header header = {0};
    struct attachment attachment = {0};
    struct msghdr parts = {.msg_iov = &(struct iovec){&header, sizeof header},
                           .msg_iovlen = 1,
                           .msg_control = attachment.room,
                           .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t got = 0;
    while ((got = recvmsg(end, &parts, 0)) < 0 && errno == EINTR)
        continue;
    const struct cmsghdr *rights = got > 0 ? CMSG_FIRSTHDR(&parts) : NULL;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof(int))) {
        memcpy(&message->descriptor, CMSG_DATA(rights), sizeof(int));
        fcntl(message->descriptor, F_SETFD, FD_CLOEXEC);
    }
    message->kind = header.kind;
    return got == sizeof header && header.length <= LONGEST_TEXT && receive_text(end, header.length, &message->text);
}
