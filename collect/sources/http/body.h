/* Checks in constant memory that a reply's body has the expected format, and summarizes it if it is a profile. */
#pragma once

#include "io/stream.h"

enum body_type { BODY_PPROF, BODY_TRACE, BODY_DUMP, BODY_JSON, BODY_PROMETHEUS, BODY_TEXT };

/* Go itself truncates a goroutine dump at this size. */
enum { BODY_MAX_DUMP = 64 << 20 };

/* The type of a product's document, by its file's extension. */
enum body_type body_of_file(const char *name);

/* The maximum size of one reply. */
uint64_t body_limit(enum body_type body);

/* All zero for a body that is not a profile. */
struct profile_summary {
    int64_t time, duration;
    uint64_t totals[4];        /* the sum of each of the first sample types */
    uint64_t grand_total;      /* the sum of all values, which tells one state of a heap from another */
    uint64_t frames;           /* in all samples */
    uint64_t weighted_frames;  /* the same, with each sample weighted by its first value */
    double mean_string_length; /* the strings are mostly names of functions and files */
};

struct error *body_check(enum body_type body, struct stream *content, struct profile_summary *summary) MUST_USE;

/* Whether metrics, a dump or a trace end where their format does not allow it. For the other types, body_check already
 * detects that. */
bool body_is_truncated(enum body_type body, struct stream *content);
