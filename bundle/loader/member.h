/* Reading one file of a bundle, and the account that `ls` gives of it. */
#pragma once

#include "archive/walk.h"
#include "loader/bundle_load.h"

/* The member's strings live in `pool`. */
struct member member_read(struct pool *pool, const struct walk_file *file, struct load_options options);

/* Sets `content` from what the member holds. */
void member_describe(struct member *member, struct pool *pool);

/* Drops what the member gave, for the reason in `note`. */
void member_ignore(struct member *member, const char *note);

/* The document of its first record, if it has one and its file has that name; else NULL. */
const cJSON *member_document(const struct member *member, const char *name);

/* The deepest folder that holds both, with the slash; or empty. */
struct bytes member_shared_folder(const struct member *a, const struct member *b);

/* What comes before the last step of `path`, with the slash. */
static inline struct bytes member_folder(struct bytes path) {
    return bytes_prefix(path, path.length - bytes_base_name(path).length);
}
