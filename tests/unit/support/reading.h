/* Reading a file's content through the table of formats, and seeing what came of it as text. */
#pragma once

#include "formats/common/format.h"
#include "support/test.h"

struct reading {
    struct pool *pool;
    struct evidence evidence;
    const char *format;  /* its name, or "" if none knew it */
    const char *problem; /* the error's message, or "" */
};

struct reading *reading_of(struct bytes content);
struct reading *reading_of_text(const char *content);
void reading_free(struct reading *reading);
DEFINE_AUTO(reading, reading_free)

/* Fails unless there was no problem and exactly one profile. */
struct profile *reading_profile(const struct reading *reading);

/* A line for each sample, in order: "root;leaf 1 2 key=value". It lives as long as the profile's pool. */
const char *reading_samples(const struct profile *profile);

/* A frame of a sample, counted from its leaf. */
const struct frame *reading_frame(const struct profile *profile, size_t sample, size_t depth);
