/* Transformations of a profile's stacks. They do not change its values. */
#pragma once

#include "model/profile.h"

typedef VEC(frame_id) frame_list;

/* Replaces each frame with those that `replace` appends to `out`, leaf first. It is called once per distinct frame. */
void stack_rewrite_frames(struct profile *profile, void (*replace)(void *context, frame_id frame, frame_list *out),
                          void *context);

/* Applies and then clears `drop_frames` and `keep_frames`, as pprof does. A matching frame is removed with all
 * its callees, and its caller gets their value. It matches function names, so call it after symbolization. */
struct error *stack_rewrite_prune(struct profile *profile) MUST_USE;
