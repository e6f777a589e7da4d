/* Messages between the sandbox and its helper, over a pair of local sockets. Neither end trusts the other's bytes. */
#pragma once

#include "base/buffer.h"

/* Zero it but for `descriptor`, which is -1 where there is none. */
struct channel_message {
    uint32_t kind;
    struct buffer text;
    int fd;
};

#define AUTO_CHANNEL_MESSAGE __attribute__((cleanup(channel_message_free))) struct channel_message
void channel_message_free(struct channel_message *message);

bool channel_pair(int ends[2]);

/* `descriptor` is borrowed, or -1. A message with no text arrives in one piece, so many may send such on one end. */
bool channel_send(int end, uint32_t kind, struct bytes text, int descriptor);

/* Replaces what `message` held. False at the end, and for what is no message. */
bool channel_receive(int end, struct channel_message *message);
