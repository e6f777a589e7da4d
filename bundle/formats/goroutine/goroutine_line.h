/* Parsers for the single lines of a Go traceback. Lines must be trimmed. Each returns false for a line of
 * another kind. */
#pragma once

#include "base/buffer.h"

struct goroutine_header {
    int64_t id;
    struct bytes status; /* between the brackets */
    struct bytes labels; /* between the braces that follow them, from Go 1.27 on */
};

/* "goroutine 7 [chan receive, 2 minutes]:" or "goroutine 7 [select] {job: sync}:", after any text. */
bool goroutine_line_header(struct bytes line, struct goroutine_header *header);

/* Whether `text` starts as a header does, however it ends. */
bool goroutine_line_resembles_header(struct bytes text);

/* Appends the status with the labels inside it, in the form of Go 1.26: select labels:{"job": "sync"} */
void goroutine_line_add_status(const struct goroutine_header *header, struct buffer *status);

/* "main.(*T).f(0x1, {0x2?, _})" gives the function's name. */
bool goroutine_line_call(struct bytes line, struct bytes *name);

/* "/src/main.go:12 +0x1d fp=…" gives "/src/main.go:12". */
bool goroutine_line_location(struct bytes line, struct bytes *location);

/* "created by main.main in goroutine 1" gives the function's name and the goroutine's id, which is 0 before Go 1.21. */
bool goroutine_line_creator(struct bytes line, struct bytes *name, int64_t *parent);

/* Consumes both lines of a frame from `rest`, if they are exactly as Go prints them: no prefix, a tab, and LF. */
bool goroutine_line_plain_frame(struct bytes *rest, struct bytes *name, struct bytes *location);
