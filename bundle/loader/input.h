/* Walks one input of a bundle, for the first time or again. A pipe can be walked again only if it was kept in memory.
 */
#pragma once

#include "archive/walk.h"
#include "model/bundle.h"

bool bundle_input_is_pipe(const struct bundle_input *input);

/* Reads a pipe into `arena`, and sets the input's `content`. */
struct error *bundle_input_keep(struct bundle_input *input, struct arena *arena) MUST_USE;

/* The error names the input, and says why it could not be opened. */
struct error *bundle_input_walk(const struct bundle_input *input, const struct walk_options *options) MUST_USE;

/* Does nothing for a pipe that was not kept. It ignores errors, which the first walk has reported. */
void bundle_input_walk_again(const struct bundle_input *input, const struct walk_options *options);
