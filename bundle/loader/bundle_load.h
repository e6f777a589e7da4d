/* Loading a bundle. */
#pragma once

#include "formats/common/format.h"
#include "model/bundle.h"

struct load_options {
    unsigned skip;    /* SHAPE_ flags of what the caller has no use for. It may be read all the same */
    bool read_again;  /* bundle_each_log_line will be called, so an input that is a pipe is kept in memory */
    bool any_format;  /* a file whose format is known is enough, even if it gives no evidence */
    bool totals_only; /* as in a sink; it holds only where the input is one file */
    struct symbolizer *symbolizer; /* as in a sink */
};

/* Reads `paths`, of which "-" is standard input, as one bundle, in one pass. Damage costs only what it touches, and
 * is listed in `problems`. It is an error, which names the input, only if nothing at all could be read. */
struct error *bundle_load(const char *const *paths, size_t count, struct bundle **bundle) MUST_USE;
struct error *bundle_load_with(const char *const *paths, size_t count, struct load_options options,
                               struct bundle **bundle) MUST_USE;

/* Whether `path` is a bundle by itself (a folder, an archive or a pipe), and not one of several loose files. */
bool bundle_is_standalone(const char *path);

/* Reads the inputs again, and shows each line of each log, a file at a time. The line's target is the member's,
 * and never NULL. The visitor returns false to stop. */
typedef bool bundle_line_visitor(void *context, const struct member *member, const struct log_line *line);
void bundle_each_log_line(const struct bundle *bundle, bundle_line_visitor *visit, void *context);

/* Walks an input that has been loaded once more. It does nothing for a pipe that was not kept. */
struct walk_options;
void bundle_walk_again(const struct bundle_input *input, const struct walk_options *walk);
