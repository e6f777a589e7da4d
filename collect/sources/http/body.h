/* Checks that a reply is what was asked for, in constant memory, and reads the few figures that the sources act on. */
#pragma once

#include "io/stream.h"

enum body_type { BODY_PPROF, BODY_TRACE, BODY_DUMP, BODY_JSON, BODY_PROMETHEUS, BODY_TEXT };

/* Go itself truncates a dump at this size. */
enum { BODY_MAX_DUMP = 64 << 20 };

/* What a document holds, by the ending of its file's name. */
enum body_type body_of_file(const char *name);

/* The most that is taken of one reply. */
uint64_t body_limit(enum body_type body);

/* Of a profile. All are 0 for the others. */
struct profile_summary {
    int64_t time, duration;
    uint64_t totals[4];        /* the sums of the first sample types */
    uint64_t grand_total;      /* the sum of all values, which tells one state of a heap from another */
    uint64_t frames;           /* in all samples */
    uint64_t weighted_frames;  /* the same, with each sample counted as often as its first value says */
    double mean_string_length; /* mostly the names of functions and files */
};

struct error *body_check(enum body_type body, struct stream *content, struct profile_summary *figures) MUST_USE;

/* Whether metrics, a dump or a trace stop where their format can't end. body_check finds that for the other kinds. */
bool body_is_truncated(enum body_type body, struct stream *content);
