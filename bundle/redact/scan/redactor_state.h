/* The fields of a redactor, which is opaque outside bundle/redact. */
#pragma once

#include "base/vec.h"
#include "parse/regex.h"
#include "redact/classify/name.h"
#include "redact/scan/callbacks.h"
#include "redact/scan/label_mask.h"
#include "redact/scan/prefilter.h"

struct redactor {
    struct arena *arena;
    VEC(struct regex *) patterns; /* the user's */
    VEC(struct bytes) literals;   /* known secrets, masked wherever they occur */
    uint64_t counts[SECRET_KINDS];
    redact_hook *hook; /* or NULL */
    void *hook_context;
    bool hook_only; /* mask nothing, and only call the hook */
    struct label_serials label_serials;

    /* The detectors' indexes and caches. */
    struct prefilter prefix_filter, keyword_filter;
    struct keyword_index *keywords;
    struct name_cache names;
};
