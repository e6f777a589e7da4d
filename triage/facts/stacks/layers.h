/* Finds the function to name in a native thread, where no router was seen. Its first function is seldom a fair name:
 * the work lies under layers that each keep a little and pass the rest on. */
#pragma once

#include "facts/stacks/branches.h"

struct layer {
    uint32_t at;
    bool plumbing; /* it is a loop that hands out the work, so its callees are the operations */
};

/* `start` is a position in `all`. The result is `start` or a branch below it. */
struct layer layers_follow(const struct callgraph *graph, const struct branch *all, uint32_t start);
