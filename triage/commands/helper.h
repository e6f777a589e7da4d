/* The process that stays outside the sandbox. It parses no bundle, and takes every request as a stranger's. */
#pragma once

#include "base/bytes.h"
#include "commands/permits.h"

/* Each request has a channel of its own, which is passed in an empty message through one of the helper's two doors.
 * Beside each, its text and what HELPER_DONE brings. */
enum helper_message {
    HELPER_READ,         /* a path: a descriptor. It is all that the narrow door is for */
    HELPER_WRITE,        /* a path: a descriptor */
    HELPER_MAKE_REPORTS, /* nothing: nothing */
    HELPER_NEW_PICTURE,  /* a name such as "flame.svg": the numbered name, and a descriptor */
    HELPER_DRAW,         /* a type, a line feed and a graph: the picture */
    HELPER_BROWSE,       /* a graph: the picture's path */
    HELPER_LINE,         /* nothing: the shell's next line. Any number of HELPER_COMPLETE may come first */

    HELPER_DONE,
    HELPER_FAILED,   /* with the message */
    HELPER_COMPLETE, /* what stands before a word, a line feed and the word. The answer is offers, each ending in a NUL
                      */
};

/* Adds what a line of the shell permits. `arena` lasts as long as the helper. */
typedef void helper_line_reader(struct arena *arena, struct bytes line, struct permits *permits);

/* Serves until the wide door is closed. Without `read_line`, it gives no lines. */
void helper_serve(int wide_door, int narrow_door, struct permits permits, helper_line_reader *read_line);
