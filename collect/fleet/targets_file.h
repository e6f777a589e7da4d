/* --targets-file: addresses separated by white space, with comments from "#" to the end of the line. */
#pragma once

#include "base/vec.h"
#include "io/stream.h"
#include "net/address.h"

typedef VEC(struct address) address_list;

/* Appends the addresses, whose strings are allocated in `arena`. An error gives the line's number but not its text,
 * which may contain a password. */
struct error *targets_file_read(struct arena *arena, struct stream *in, address_list *addresses) MUST_USE;
