/* The broker: the process that stays outside the sandbox and does for it what seccomp and Landlock forbid.
 *
 * It parses no bundle, and treats every request as untrusted. It allows only what broker_policy.h says that the user
 * asked for. It also reads the shell's lines (line_editor.h), because a line can extend that policy, and it runs dot
 * and the browser (external_tools.h). The sandboxed process calls it through broker_client.h.
 *
 * The broker listens on two sockets. The main one accepts every request. The read-only one, which is all that a batch
 * worker keeps, accepts only BROKER_READ. For each request, the client creates a new socket pair and passes one end
 * in an empty message (channel.h). So threads and workers never receive each other's replies. */
#pragma once

#include "base/bytes.h"
#include "commands/sandbox_broker/broker_policy.h"

/* Each comment gives the request's text, and then what the BROKER_DONE reply carries. */
enum broker_message {
    BROKER_READ,             /* a path -> an fd */
    BROKER_WRITE,            /* a path -> an fd */
    BROKER_MAKE_REPORTS_DIR, /* nothing -> nothing */
    BROKER_CREATE_IMAGE,     /* a name such as "flame.svg" -> the numbered name, and an fd */
    BROKER_DRAW,             /* an image type, a newline and a graph -> the image */
    BROKER_BROWSE,           /* a graph -> the image's path */
    BROKER_READ_LINE,        /* nothing -> the shell's next line */

    BROKER_DONE,
    BROKER_FAILED, /* carries the error message */

    /* The broker may send this any number of times before it answers BROKER_READ_LINE. The text is the line before a
     * word, a newline, and the word. The client replies with completions, each ending in a NUL. */
    BROKER_COMPLETE,
};

/* Adds what a line of the shell allows to `policy`. `arena` lives as long as the broker. */
typedef void broker_line_parser(struct arena *arena, struct bytes line, struct broker_policy *policy);

/* Serves requests until the main socket is closed. If `parse_line` is NULL, it refuses BROKER_READ_LINE. */
void broker_serve(int main_socket, int read_only_socket, struct broker_policy policy, broker_line_parser *parse_line);
