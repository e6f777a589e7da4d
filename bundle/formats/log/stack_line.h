/* Tells the lines of a stack trace by how they end, so that it does not matter what stands before them. */
#pragma once

#include "base/bytes.h"

enum stack_line_kind {
    STACK_LINE_NONE,
    STACK_LINE_HEADER,   /* goroutine 7 [select]: */
    STACK_LINE_CALL,     /* main.work(0x1) */
    STACK_LINE_LOCATION, /* /src/main.go:12 +0x1d */
    STACK_LINE_FRAME,    /* at shop.Cart.add(Cart.java:12), also in the forms of .NET and Node */
};

/* `line` has no white space at its end. For a call or a frame, `start` is set to where that begins. */
enum stack_line_kind stack_line_kind(struct bytes line, size_t *start);

/* Whether frames come after such a line: an exception, but not the "Caused by:" of another, or a Java thread. */
bool stack_line_precedes_frames(struct bytes line);

/* Skips white space, also as rsyslog ("#011"), JSON ("\t") and a browser's copy (no-break spaces) write it. */
struct bytes stack_line_skip_indent(struct bytes line);
