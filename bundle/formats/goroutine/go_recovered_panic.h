/* Panics that a Go program recovered from and logged. Every library words that differently, so the latest line that
 * mentions a panic is kept until a stack shows whether it was one. */
#pragma once

#include "formats/common/event_builder.h"
#include "formats/common/line_parser.h"

/* Zero it before use. */
struct go_recovered_panic {
    struct event_builder builder;
    bool is_certain;             /* the wording alone shows that a panic was recovered */
    size_t age;                  /* in lines */
    struct buffer previous_line; /* zap's and Gin's frames are recognized only by their second line */
};

/* Call it for each line that is not part of a goroutine. */
void go_recovered_panic_read_line(struct go_recovered_panic *recovered, struct sink *sink,
                                  const struct text_line *line);

/* Whether there is no pending panic that the next lines could add to. */
bool go_recovered_panic_is_idle(const struct go_recovered_panic *recovered);

/* Adds the pending panic to the sink if it is certain, and then forgets it. */
void go_recovered_panic_flush(struct go_recovered_panic *recovered, struct sink *sink);

void go_recovered_panic_free(struct go_recovered_panic *recovered);
