/* The inside of a redactor, for the files of this folder. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "parse/regex.h"
#include "redact/classify/name.h"
#include "redact/redact.h"
#include "redact/scan/prefilter.h"

/* No rule looks further ahead than this, or past the end of a line. Longer values are masked piece by piece. */
enum { REDACT_LOOKAHEAD = 8192 };

/* Nor further back than this. */
enum { REDACT_LOOKBEHIND = 1024 };

/* The serial numbers that redact/scan/label_mask_write.c has given out. */
struct label_serials {
    uint64_t seed;
    struct interner *hashes; /* of the values */
    VEC(uint32_t) by_id;
    VEC(uint32_t) used_by_length;
};

struct redactor {
    struct arena *arena;
    VEC(struct regex *) patterns;
    VEC(struct bytes) literals;
    uint64_t counts[SECRET_KINDS];
    redact_hook *hook; /* or NULL */
    void *hook_context;
    bool hook_only;
    struct label_serials label_serials;
    struct prefilter prefix_filter, keyword_filter;
    struct keyword_index *keywords;
    struct name_cache names;
};
