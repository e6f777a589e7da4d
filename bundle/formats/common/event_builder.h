/* Builds an event, such as a crash or an OOM kill, from lines that arrive one at a time. A zeroed builder is closed. */
#pragma once

#include "base/buffer.h"
#include "formats/common/format.h"

/* The message and the details are each truncated at this many bytes. */
enum { EVENT_BUILDER_MAX_TEXT = 400 };

struct event_builder {
    bool is_open;
    struct event event; /* its strings are set on commit */
    struct buffer message, detail, process;
    VEC(frame_id) frames; /* leaf first */
};

/* Opens a new event, and discards any that was open. */
void event_builder_start(struct event_builder *builder, enum event_kind kind, const char *runtime, struct bytes message,
                         int64_t time);

/* Details are joined with semicolons. */
void event_builder_add_detail(struct event_builder *builder, struct bytes detail);

/* `location` is "file:line", or empty. */
void event_builder_add_frame(struct event_builder *builder, struct pool *pool, struct bytes function,
                             struct bytes location);

/* Returns the frames added so far as a stack, and clears them. */
stack_id event_builder_take_stack(struct event_builder *builder, struct pool *pool);

/* Closes the builder, if it is open. Its event is added to the sink, or merged with an equal event there. */
void event_builder_commit(struct event_builder *builder, struct sink *sink);

void event_builder_free(struct event_builder *builder);
