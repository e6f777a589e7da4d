/* Counts the goroutines of one file's dumps into profiles. A text that has been seen before costs one look-up. */
#pragma once

#include "formats/common/format.h"

/* One goroutine, as its dump spells it. */
struct parsed_goroutine {
    int64_t id, time;
    int64_t parent;         /* the id after "in goroutine"; or 0 */
    struct bytes arguments; /* a line for each frame, with what follows its function's name */
    struct bytes status;    /* what stands between the header's brackets */
    struct bytes calls;     /* "function\nfile:line\n" for each frame, leaf first */
    struct bytes creator;   /* may be empty */
    bool truncated;
    bool in_thread_section; /* in the part where, at GOTRACEBACK=crash, each thread prints what it was running */
};

struct goroutine_profiles;

struct goroutine_profiles *goroutine_profiles_new(struct sink *sink);
void goroutine_profiles_free(struct goroutine_profiles *fold);

/* Begins another dump first, if this goroutine can't belong to the present one. */
void goroutine_profiles_add(struct goroutine_profiles *fold, const struct parsed_goroutine *goroutine);

/* The stack of `calls`, which are spelt as in struct goroutine. */
stack_id goroutine_profiles_stack(struct goroutine_profiles *fold, struct bytes calls);

/* Puts the present dump, if it has goroutines, in the sink. */
void goroutine_profiles_end_dump(struct goroutine_profiles *fold);

/* Ends the file. The error says that it held more dumps than are kept. */
struct error *goroutine_profiles_finish(struct goroutine_profiles *fold) MUST_USE;

typedef VEC(struct label) label_list;

/* Appends a program's own labels, from `{"key": "value"}` as Go prints them. */
void goroutine_profiles_parse_labels(struct pool *pool, struct bytes text, label_list *labels);
