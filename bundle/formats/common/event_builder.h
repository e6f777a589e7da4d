/* An event whose lines are still being read. A zeroed draft is closed. */
#pragma once

#include "base/buffer.h"
#include "formats/common/format.h"

/* A message or the details are truncated at so many bytes. */
enum { EVENT_BUILDER_MAX_TEXT = 400 };

struct event_builder {
    bool is_open;
    struct event event; /* without its texts */
    struct buffer message, detail, process;
    VEC(frame_id) frames; /* leaf first */
};

/* Forgets what the draft held. */
void event_builder_start(struct event_builder *draft, enum event_kind kind, const char *runtime, struct bytes message,
                         int64_t time);

/* Details are joined with semicolons. */
void event_builder_add_detail(struct event_builder *draft, struct bytes detail);

/* `place` is "file:line", or empty. */
void event_builder_add_frame(struct event_builder *draft, struct pool *pool, struct bytes function, struct bytes place);

/* The frames so far, which are then forgotten. */
stack_id event_builder_take_stack(struct event_builder *draft, struct pool *pool);

/* Closes an open draft, and adds its event to the sink or counts it with an equal one there. */
void event_builder_commit(struct event_builder *draft, struct sink *sink);

void event_builder_free(struct event_builder *draft);
