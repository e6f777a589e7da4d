/* The kinds of line in a Go traceback, each recognised by itself. Lines come without white space at either end. */
#pragma once

#include "base/bytes.h"

/* What a log puts before each line: so many fields, each ending in `separator`. A space stands for any white space. */
struct line_prefix {
    char separator;
    size_t fields;
};

struct goroutine_header {
    struct line_prefix prefix;
    int64_t id;
    struct bytes status;
};

/* "goroutine 7 [chan receive, 2 minutes]:", after any prefix. */
bool goroutine_line_header(struct bytes line, struct goroutine_header *header);

/* What follows the prefix and the indentation. The other functions take this. */
struct bytes goroutine_line_body(struct bytes line, struct line_prefix prefix);

/* "main.(*T).f(0x1, {0x2?, _})" gives the function's name. */
bool goroutine_line_call(struct bytes body, struct bytes *name);

/* "/src/main.go:12 +0x1d fp=…" gives "/src/main.go:12". */
bool goroutine_line_place(struct bytes body, struct bytes *place);

/* "created by main.main in goroutine 1" gives the function's name and the goroutine's id, which is 0 before Go 1.21. */
bool goroutine_line_creator(struct bytes body, struct bytes *name, int64_t *parent);

/* Whether it is what the runtime says before a dump: "panic: …", "fatal error: …" or "SIGQUIT: quit". */
bool goroutine_line_is_preamble(struct bytes body);

/* Takes a frame's two lines from `rest`, if they have no prefix, indent or line end but Go's own. */
bool goroutine_line_plain_frame(struct bytes *rest, struct bytes *name, struct bytes *place);
