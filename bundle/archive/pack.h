/* Writes a bundle: a gzipped tar file whose members lie under one top folder, in the order that they are added. */
#pragma once

#include "io/stream.h"

struct pack;

/* `descriptor` is borrowed, and may be a pipe, or -1 to measure only. Every member is dated `time`, and only its owner
 * may read it. */
struct pack *pack_new(int descriptor, const char *top_folder, int64_t time);

/* Adds the first `size` bytes of `content` as `path`. After an error, only free the pack. */
struct error *pack_add(struct pack *pack, const char *path, struct stream *content, uint64_t size) MUST_USE;

/* The archive is whole only once this has succeeded. */
struct error *pack_finish(struct pack *pack) MUST_USE;

/* The compressed bytes so far. */
uint64_t pack_size(const struct pack *pack);

void pack_free(struct pack *pack);
DEFINE_AUTO(pack, pack_free)
