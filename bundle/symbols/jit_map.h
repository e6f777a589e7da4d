/* The names of generated code, from the perf-PID.map that a JIT compiler writes. Each line is "START SIZE NAME".
 *
 * A JIT only appends to the file, and reuses the memory of discarded code. So entries overlap, and the last one that
 * covers an address wins. The map keeps sorted, disjoint ranges, and overlays new entries on them. */
#pragma once

#include "io/stream.h"
#include "symbols/jit_code.h"

struct jit_map;

struct jit_map *jit_map_new(void);
void jit_map_free(struct jit_map *map);
DEFINE_AUTO(jit_map, jit_map_free)

/* Adds entries that are newer than the existing ones. Malformed lines are skipped. */
void jit_map_add(struct jit_map *map, struct stream *lines);

/* Reads what was appended since the last call, or the whole file if it was replaced or rewritten. A file larger than
 * MAX_JIT_MAP_BYTES gives no names. */
void jit_map_update(struct jit_map *map, int fd);

/* NULL if no entry covers it. It is valid until the next update. */
struct jit_code *jit_map_find(const struct jit_map *map, uint64_t address);
