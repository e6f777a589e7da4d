/* Recognizes the lines of a stack trace by how they end, so that any prefix may come before them. */
#pragma once

#include "base/bytes.h"

enum stack_line_kind {
    STACK_LINE_NONE,
    STACK_LINE_HEADER,   /* goroutine 7 [select]: */
    STACK_LINE_CALL,     /* main.work(0x1) */
    STACK_LINE_LOCATION, /* /src/main.go:12 +0x1d */
    STACK_LINE_FRAME,    /* at shop.Cart.add(Cart.java:12), also in the forms of .NET and Node */
};

/* `line` must not end in white space. For a call or a frame, sets `start` to the offset where that begins. */
enum stack_line_kind stack_line_kind(struct bytes line, size_t *start);

/* Whether frames follow this line: it is the first line of a Java thread, or of an exception that is not a cause. */
bool stack_line_precedes_frames(struct bytes line);

/* Skips white space, also as rsyslog ("#011"), JSON ("\t") and a browser's copy (no-break spaces) write it. */
struct bytes stack_line_skip_indent(struct bytes line);
