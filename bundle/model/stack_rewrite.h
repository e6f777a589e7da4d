/* Passes that change a profile's stacks and leave its values alone. */
#pragma once

#include "model/profile.h"

typedef VEC(frame_id) frame_list;

/* Replaces each frame with those that `replace` appends to `out`, leaf first. It is asked once for each frame. */
void stack_rewrite_frames(struct profile *profile, void (*replace)(void *context, frame_id frame, frame_list *out),
                          void *context);

/* Applies and then clears `drop_frames` and `keep_frames`, as pprof does: a frame that is dropped goes with all that
 * it called, and its caller gets the value. It needs names, so it comes after symbols. */
struct error *stack_rewrite_prune(struct profile *profile) MUST_USE;
