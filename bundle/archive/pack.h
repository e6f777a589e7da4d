/* Writes a bundle as a gzipped tar file. The members are under one top folder, in the order in which they are added. */
#pragma once

#include "io/stream.h"

struct pack;

/* `fd` is borrowed, and may be a pipe. If it is -1, nothing is written and only the size is computed.
 * `top_folder` may be NULL for none. Every member gets `time` as its mtime, and mode 0600. */
struct pack *pack_new(int fd, const char *top_folder, int64_t time);

/* Adds the first `size` bytes of `content` as `path`. After an error, the pack can only be freed. */
struct error *pack_add(struct pack *pack, const char *path, struct stream *content, uint64_t size) MUST_USE;

/* The same, with an mtime of the member's own. */
struct error *pack_add_with_time(struct pack *pack, const char *path, int64_t time, struct stream *content,
                                 uint64_t size) MUST_USE;

/* The errno of the first write to `fd` that failed, or 0. */
int pack_errnum(const struct pack *pack);

/* The archive is complete only after this has succeeded. */
struct error *pack_finish(struct pack *pack) MUST_USE;

/* The compressed size so far. */
uint64_t pack_size(const struct pack *pack);

void pack_free(struct pack *pack);
DEFINE_AUTO(pack, pack_free)
