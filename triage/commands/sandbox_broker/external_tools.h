/* Runs Graphviz's dot and a web browser. Only the broker starts them, and never through a shell. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Renders `graph` into the empty `image`. `type` is "svg", "png" and so on. DOT can refer to files and links, so a
 * graph is refused if it has any keyword that views/profile/graph_dot.c does not write. */
struct error *external_tools_run_dot(struct bytes graph, const char *type, struct buffer *image) MUST_USE;

/* Saves the image in a private temporary file, appends its name to `path`, and opens it with $BROWSER or xdg-open.
 * The file is not removed, because the browser may read it after this process has exited. */
struct error *external_tools_open_browser(struct bytes svg, struct buffer *path) MUST_USE;
