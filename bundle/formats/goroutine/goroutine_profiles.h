/* Counts the goroutines of one file into profiles, one for each dump. Stacks and labels are cached by their text, so
 * one that has been seen before costs a single lookup. */
#pragma once

#include "formats/common/format.h"
#include "formats/common/label.h"

/* One goroutine, as text from its dump. */
struct parsed_goroutine {
    int64_t id, time;
    int64_t parent;         /* the id after "in goroutine"; or 0 */
    struct bytes arguments; /* a line for each frame, with what follows its function's name */
    struct bytes status;    /* the text between the header's brackets */
    struct bytes calls;     /* "function\nfile:line\n" for each frame, leaf first */
    struct bytes creator;   /* may be empty */
    bool truncated;
    bool in_thread_section; /* with GOTRACEBACK=crash, each thread also prints what it was running */
};

struct goroutine_profiles;

struct goroutine_profiles *goroutine_profiles_new(struct sink *sink);
void goroutine_profiles_free(struct goroutine_profiles *profiles);

/* Counts a goroutine. If it cannot belong to the current dump, a new dump is started first. */
void goroutine_profiles_add(struct goroutine_profiles *profiles, const struct parsed_goroutine *goroutine);

/* Returns the stack for `calls`, which has the form of that field in struct parsed_goroutine. */
stack_id goroutine_profiles_stack(struct goroutine_profiles *profiles, struct bytes calls);

/* Adds the current dump to the sink, if it has any goroutines. */
void goroutine_profiles_end_dump(struct goroutine_profiles *profiles);

/* Call it at the end of the file. It fails if the file had more dumps than the limit. */
struct error *goroutine_profiles_finish(struct goroutine_profiles *profiles) MUST_USE;

/* Appends the program's own pprof labels, which Go prints as `{"key": "value"}`. */
void goroutine_profiles_parse_labels(struct pool *pool, struct bytes text, label_list *labels);
