/* Divides the connections that one address allows among the targets behind it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CONNECTION_SHARE_LEFT_OUT \
    "left out, as too many targets share the connections to its address; --connections allows more"

/* A zeroed one has all that it wants. */
struct connection_share {
    size_t slot, slot_count; /* its CPU profiles take turns with the others', unless `turns` is 0 */
    bool no_stream, no_trace;
};

/* Gives every target its share, once it is known how each is reached. */
struct run;
void connection_share_divide(struct run *run);

/* Lets this process have as many open files as the system allows it. */
void connection_share_raise_fd_limit(void);
