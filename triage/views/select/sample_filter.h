/* Drops samples and frames from a profile, as pprof's options of the same names do. */
#pragma once

#include "model/profile.h"

/* The patterns as the user wrote them; see name_pattern.h and label_filter.h. NULL turns a filter off. */
struct sample_filter_options {
    const char *focus;     /* keeps only the samples with a matching frame */
    const char *ignore;    /* drops the samples with a matching frame */
    const char *hide;      /* drops matching frames */
    const char *show;      /* keeps only matching frames */
    const char *show_from; /* drops the callers of the outermost match, and samples with no match */
    const char *tag_focus, *tag_ignore;
};

bool sample_filter_is_set(const struct sample_filter_options *options);

struct sample_filter;

/* The filter lives in `arena`. It works on profiles whose frames are already in `pool`. */
struct error *sample_filter_compile(struct arena *arena, struct pool *pool, const struct sample_filter_options *options,
                                    struct sample_filter **filter) MUST_USE;

void sample_filter_apply(struct sample_filter *filter, struct profile *profile);
