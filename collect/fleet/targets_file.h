/* A file of targets: addresses with white space between them, and comments from "#" to the end of the line. */
#pragma once

#include "base/vec.h"
#include "io/stream.h"
#include "net/address.h"

typedef VEC(struct address) address_list;

/* Appends the addresses, whose strings live in `arena`. The error names the line, and never repeats it. */
struct error *targets_file_read(struct arena *arena, struct stream *in, address_list *addresses) MUST_USE;
