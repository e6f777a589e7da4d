/* The process that stays outside the sandbox. It parses no bundle, and takes every request as a stranger's. */
#pragma once

#include "base/bytes.h"
#include "commands/broker/broker_policy.h"

/* Each request has a channel of its own, which is passed in an empty message through one of the helper's two doors.
 * Beside each, its text and what BROKER_DONE brings. */
enum broker_message {
    BROKER_READ,             /* a path: a descriptor. It is all that the narrow door is for */
    BROKER_WRITE,            /* a path: a descriptor */
    BROKER_MAKE_REPORTS_DIR, /* nothing: nothing */
    BROKER_CREATE_IMAGE,     /* a name such as "flame.svg": the numbered name, and a descriptor */
    BROKER_DRAW,             /* a type, a line feed and a graph: the picture */
    BROKER_BROWSE,           /* a graph: the picture's path */
    BROKER_READ_LINE,        /* nothing: the shell's next line. Any number of BROKER_COMPLETE may come first */

    BROKER_DONE,
    BROKER_FAILED,   /* with the message */
    BROKER_COMPLETE, /* what stands before a word, a line feed and the word. The answer is offers, each ending in a NUL
                      */
};

/* Adds what a line of the shell permits. `arena` lasts as long as the helper. */
typedef void broker_line_parser(struct arena *arena, struct bytes line, struct broker_policy *permits);

/* Serves until the wide door is closed. Without `read_line`, it gives no lines. */
void broker_serve(int wide_door, int narrow_door, struct broker_policy permits, broker_line_parser *read_line);
