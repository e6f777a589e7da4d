/* Reading one file of a bundle, and the account that `ls` gives of it. */
#pragma once

#include "archive/walk.h"
#include "loader/bundle_load.h"

/* The member's strings live in `pool`. */
struct member member_read(struct pool *pool, const struct walk_file *file, struct load_options options);

/* Sets `content` from what the member holds. */
void member_describe(struct member *member, struct pool *pool);
