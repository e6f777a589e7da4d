/* Places the nodes of a call tree side by side, for flame_svg.h to draw. */
#pragma once

#include "model/profile.h"

struct flame_frame {
    function_id function; /* 0 for the root */
    uint32_t parent, depth;
    double start, width; /* in the profile's unit; the width is the sum of its stacks' absolute values */
    int64_t value;
};

struct flame_layout {
    VEC(struct flame_frame) frames; /* by depth; siblings are adjacent, and sorted by name */
    size_t omitted;                 /* frames that were too narrow or too deep. Their callers keep their width */
    uint32_t depth;
};

/* Keeps the `max_frames` widest frames. `inverted` starts from the leaves. The caller frees `frames`. */
struct flame_layout flame_layout_of(const struct profile *profile, size_t sample_type, bool inverted,
                                    size_t max_frames);
