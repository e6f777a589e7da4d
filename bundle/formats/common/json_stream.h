/* The values in a JSON file, one at a time: those that follow one another, or the items of one array. Memory follows
 * the largest of them, and a file that is cut off loses only its last. */
#pragma once

#include "base/limit.h"
#include "io/stream.h"
#include "parse/json.h"

/* Set `in` and leave the rest zero. */
struct json_stream {
    struct stream *in;
    bool in_array; /* the values are the items of an array */
    bool started, closed;
    bool over_limit; /* a value was past `limit`, and reading stopped there */
    enum limit limit;
    bool truncated;
    uint64_t invalid_at; /* where the first value that had to be passed over goes wrong, from 1; or 0 */
};

/* The next value, which the caller frees; NULL at the end. */
cJSON *json_stream_next(struct json_stream *values);

/* Shows each value that is left, which lasts for that call. Where values are large, this is much the faster. */
void json_stream_each(struct json_stream *values, void (*visit)(void *context, const cJSON *value), void *context);

/* After the last value: what was wrong with the file, or NULL. */
struct error *json_stream_error(const struct json_stream *values) MUST_USE;

/* The first key of the first object in `head`, which may stand in an array; empty if it doesn't start so. */
struct bytes json_stream_first_key(struct bytes head);
