/* Reads the top-level values of a JSON file one at a time: either concatenated values, or the items of one array.
 * Memory use follows the largest value, and a truncated file loses only its last value. A quick scan finds the end of
 * each value and checks it against the limits, and only then does cJSON parse it. */
#pragma once

#include "base/limit.h"
#include "io/stream.h"
#include "parse/json.h"

/* Set `in` and leave the rest zero. */
struct json_stream {
    struct stream *in;
    bool in_array;   /* the values are the items of an array */
    bool started;    /* the first value, or the opening bracket, has been seen */
    bool closed;     /* the closing bracket has been seen */
    bool over_limit; /* a value exceeded `limit`, and reading stopped there */
    enum limit limit;
    bool truncated;
    uint64_t invalid_at; /* the offset of the first syntax error, counted from 1; 0 if there is none */
};

/* Returns the next valid value, or NULL at the end. If `arena` is NULL, the caller frees the value. Otherwise it lives
 * in the arena, which is much faster, and must not be modified. */
cJSON *json_stream_next(struct json_stream *json, struct arena *arena);

/* Calls `visit` for each remaining value, which is freed after the call. */
void json_stream_each(struct json_stream *json, void (*visit)(void *context, const cJSON *value), void *context);

/* Call it after the last value. Returns what was wrong with the file, or NULL. */
struct error *json_stream_error(const struct json_stream *json) MUST_USE;

/* Returns the first key if `head` starts with an object or an array of objects. Otherwise the result is empty. */
struct bytes json_stream_first_key(struct bytes head);
