/* The names of generated code, from the perf-PID.map that a JIT compiler writes: "START SIZE NAME" on each line.
 *
 * A JIT only appends to the file, and uses the memory of discarded code again. So entries overlap, and for each address
 * the last one that covers it is right. The map keeps ranges that are sorted and disjoint, and lays new entries over
 * them. */
#pragma once

#include "io/stream.h"
#include "symbols/jit_code.h"

struct jit_map;

struct jit_map *jit_map_new(void);
void jit_map_free(struct jit_map *map);
DEFINE_AUTO(jit_map, jit_map_free)

/* Adds entries that are newer than all before. Lines that it does not understand are skipped. */
void jit_map_add(struct jit_map *map, struct stream *lines);

/* Adds what the file has gained since the last call, or starts again if it was replaced or rewritten.
 * A file that is over MAX_JIT_MAP_BYTES gives no names. */
void jit_map_update(struct jit_map *map, int fd);

/* NULL if no entry covers it. It is valid until the next update. */
struct jit_code *jit_map_find(const struct jit_map *map, uint64_t address);
