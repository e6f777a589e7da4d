/* Decodes one file of a bundle into a member, and summarises it for `ls`. */
#pragma once

#include "archive/walk.h"
#include "loader/bundle_load.h"

/* A member with the file's name and attributes, allocated in `pool`. If `note` is set, it is not to be decoded. */
struct member member_new(struct pool *pool, const struct walk_file *file);

/* Sets the member's format, evidence and note. It may run on any thread that has `pool` to itself. */
void member_decode(struct member *member, struct pool *pool, struct stream *content, struct load_options options);

/* Sets the member's checksum, and its size if that was unknown. This may read the file to its end. */
void member_finish_reading(struct member *member, struct pool *pool, const struct walk_file *file,
                           struct load_options options);

/* Sets the member's `content` from its evidence. */
void member_describe(struct member *member, struct pool *pool);
