/* Panics that a Go program recovered from and logged. Each library has its own words for that, so the latest line that
 * mentions a panic is kept until a stack shows what it was. */
#pragma once

#include "formats/common/event_builder.h"
#include "formats/common/line_parser.h"

/* A zeroed one has seen no mention. */
struct go_recovered_panic {
    struct event_builder builder;
    bool is_certain; /* the words alone say that a panic was recovered */
    size_t age;      /* in lines */
    struct buffer
        previous_line; /* the line before: in the stacks of zap and Gin, a frame is known only by its second */
};

/* Takes a line that is no part of a goroutine. */
void go_recovered_panic_read_line(struct go_recovered_panic *recovered, struct sink *sink,
                                  const struct text_line *line);

/* Whether there is no mention that the next lines could add to. */
bool go_recovered_panic_is_idle(const struct go_recovered_panic *recovered);

/* Adds the mention to the sink if it is certain or has a stack of its own, and forgets it. */
void go_recovered_panic_flush(struct go_recovered_panic *recovered, struct sink *sink);

void go_recovered_panic_free(struct go_recovered_panic *recovered);
