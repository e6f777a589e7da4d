/* Interns a bundle's strings, functions, mappings, frames, stacks and label sets, so that each is stored once and
 * passed as a small id. Equal values have equal ids, so twenty snapshots of a process take little more memory than one.
 *
 * The ids of each kind are consecutive and can index an array. Id 0 is always the empty value. Pointers that the pool
 * returns are valid as long as the pool. It also owns an arena, for other data with the same lifetime. */
#pragma once

#include "base/arena.h"

typedef uint32_t string_id;
typedef uint32_t function_id; /* a function is identified by its name alone, as in pprof's views */
typedef uint32_t mapping_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;
typedef uint32_t labels_id;

struct mapping {
    uint64_t start, limit, offset;
    string_id file, build_id;
};

enum {
    FRAME_INLINED = 1,     /* inlined into the next frame, which is its caller */
    FRAME_UNNAMED = 2,     /* it has no symbol, and `function` is "[module]" or "<unknown>" */
    FRAME_WAIT_MARKER = 4, /* not code: it says what a blocked thread waits for; see wait_marker.h */
};

/* A wait marker's flags hold its kind from this bit on. */
enum { FRAME_WAIT_KIND_SHIFT = 8 };

struct frame {
    uint64_t address;
    function_id function;
    string_id file;
    uint32_t line, start_line;
    mapping_id mapping;
    uint32_t flags;
};

struct stack {
    const frame_id *frames; /* leaf first */
    size_t depth;
};

/* A label has either text, or a number with an optional unit. */
struct label {
    int64_t number;
    string_id key, text, unit;
    uint32_t padding; /* always 0, because labels are compared as bytes */
};

struct labels {
    const struct label *items; /* sorted by key */
    size_t count;
};

struct pool;

struct pool *pool_new(void);
void pool_free(struct pool *pool);
DEFINE_AUTO(pool, pool_free)

struct arena *pool_arena(const struct pool *pool);

string_id pool_add_string(struct pool *pool, struct bytes text);
function_id pool_add_function(struct pool *pool, struct bytes name);
mapping_id pool_add_mapping(struct pool *pool, struct mapping mapping);
frame_id pool_add_frame(struct pool *pool, struct frame frame);
stack_id pool_add_stack(struct pool *pool, const frame_id *frames, size_t depth);

/* Sorts `labels` in place. */
labels_id pool_add_labels(struct pool *pool, struct label *labels, size_t count);

/* The frame for an address that has no symbol, named as pprof names it. */
frame_id pool_add_unnamed_frame(struct pool *pool, uint64_t address, mapping_id mapping);

/* Returns 0 if the pool does not have the string. */
string_id pool_find_string(const struct pool *pool, const char *text);

bool pool_has_string(const struct pool *pool, const char *text);
bool pool_has_function(const struct pool *pool, const char *name);

const char *pool_string(const struct pool *pool, string_id id);
const char *pool_function(const struct pool *pool, function_id id);
const struct mapping *pool_mapping(const struct pool *pool, mapping_id id);
const struct frame *pool_frame(const struct pool *pool, frame_id id);
struct stack pool_stack(const struct pool *pool, stack_id id);
struct labels pool_labels(const struct pool *pool, labels_id id);

/* These return the first label with that key, its text and its number. If there is none, they return NULL or 0. */
const struct label *pool_find_label(const struct pool *pool, labels_id id, const char *key);
const char *pool_label_text(const struct pool *pool, labels_id id, const char *key);
int64_t pool_label_number(const struct pool *pool, labels_id id, const char *key);

/* Like pool_string and pool_function, with the length. Text from a file may contain NULs. */
struct bytes pool_string_bytes(const struct pool *pool, string_id id);
struct bytes pool_function_bytes(const struct pool *pool, function_id id);

size_t pool_string_count(const struct pool *pool);
size_t pool_mapping_count(const struct pool *pool);
size_t pool_labels_count(const struct pool *pool);
size_t pool_function_count(const struct pool *pool);
size_t pool_frame_count(const struct pool *pool);
size_t pool_stack_count(const struct pool *pool);
