/* The other programs that pictures may use where they are installed: Graphviz, and a browser. Only the helper starts
 * them, and no shell is involved. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Fills the empty `picture` with what `dot` makes of `graph`. `type` is "svg", "png" and so on.
 * A graph with words that views/profile/graph_dot.h does not write is refused, because DOT can name files and links. */
struct error *external_tools_run_dot(struct bytes graph, const char *type, struct buffer *picture) MUST_USE;

/* Saves the picture in a temporary file, whose name is added to `path`, and starts $BROWSER or else xdg-open on it.
 * The file outlives us, because the browser may read it later. Only its owner can. */
struct error *external_tools_open_browser(struct bytes svg, struct buffer *path) MUST_USE;
