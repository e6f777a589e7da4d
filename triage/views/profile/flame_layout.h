/* A profile's stacks as one tree, laid out for a flame graph. It only computes: flame_svg.h draws it. */
#pragma once

#include "model/profile.h"

struct flame_frame {
    function_id function; /* 0 for the first, which stands for the whole */
    uint32_t parent, depth;
    double start, width; /* a width adds up its stacks' values without their signs */
    int64_t value;
};

struct flame_layout {
    VEC(struct flame_frame) frames; /* a parent stands before its children, and those by name */
    size_t omitted;                 /* frames that were too narrow or too deep; their callers keep their width */
    uint32_t depth;
};

/* `inverted` starts from the leaves. Of the frames, the `most` widest are kept. The caller frees `frames`. */
struct flame_layout flame_layout_of(const struct profile *profile, size_t sample_type, bool inverted, size_t most);
