/* Divides the connections that one address allows among the targets behind it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SHARE_LEFT_OUT "left out, as too many targets share the connections to its address; --connections allows more"

/* A zeroed one has all that it wants. */
struct share {
    size_t turn, turns; /* its CPU profiles take turns with the others', unless `turns` is 0 */
    bool no_stream, no_trace;
};

/* Gives every target its share, once it is known how each is reached. */
struct run;
void share_divide(struct run *run);

/* Lets this process have as many open files as the system allows it. */
void share_allow_descriptors(void);
