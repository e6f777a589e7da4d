/* Leaving samples and frames out of a profile, as pprof's options of the same names do. */
#pragma once

#include "model/profile.h"

/* As the user wrote them: see name_pattern.h and label_filter.h. NULL is no condition. */
struct sample_filter_options {
    const char *focus, *ignore; /* a sample stays only with, or only without, such a frame */
    const char *hide, *show;    /* a frame goes if it matches, or unless it does */
    const char *show_from;      /* the callers of the outermost match go, and so do samples with no match */
    const char *tag_focus, *tag_ignore;
};

bool sample_filter_is_set(const struct sample_filter_options *terms);

struct sample_filter;

/* It lives in `arena`, and serves profiles that are in `pool` already. */
struct error *sample_filter_compile(struct arena *arena, struct pool *pool, const struct sample_filter_options *terms,
                                    struct sample_filter **filter) MUST_USE;

void sample_filter_apply(struct sample_filter *filter, struct profile *profile);
