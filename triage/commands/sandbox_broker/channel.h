/* Messages between the sandbox and the broker, over a Unix socket pair. A message has a kind, a text, and perhaps a
 * file descriptor. Neither end trusts what the other sends. */
#pragma once

#include "base/buffer.h"

/* Initialise it with {.fd = -1}. */
struct channel_message {
    uint32_t kind;
    struct buffer text;
    int fd;
};

#define AUTO_CHANNEL_MESSAGE __attribute__((cleanup(channel_message_free))) struct channel_message
void channel_message_free(struct channel_message *message);

bool channel_pair(int ends[2]);

/* `fd` is borrowed, or -1. A message without text is sent atomically, so several processes may send those on one
 * socket. */
bool channel_send(int socket_fd, uint32_t kind, struct bytes text, int fd);

/* Replaces the content of `message`. Returns false if the socket is closed or the message is malformed. */
bool channel_receive(int socket_fd, struct channel_message *message);
