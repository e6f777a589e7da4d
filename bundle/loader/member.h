/* Decodes one file of a bundle into a member, and summarises it for `ls`. */
#pragma once

#include "archive/walk.h"
#include "loader/bundle_load.h"

/* The member's strings are allocated in `pool`. */
struct member member_read(struct pool *pool, const struct walk_file *file, struct load_options options);

/* Sets the member's `content` from its evidence. */
void member_describe(struct member *member, struct pool *pool);
