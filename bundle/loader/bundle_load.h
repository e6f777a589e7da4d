/* bundle/loader: turns the paths that the user gave into a `struct bundle` (model/bundle.h).
 *
 * bundle_load.c runs these steps:
 *   1. Walk each input once (input.h, archive/walk.h), and decode every file into a member (member.h). Large files
 *      are decoded on other threads (decode_queue.h).
 *   2. Hash the files that were read before the manifest (checksums.h).
 *   3. Let the layouts assign each member a target and a time (layouts/layout.h).
 *   4. Merge the members' evidence into their targets (merge_members.h).
 *
 * log_lines.c reads the inputs again for views that need each line of a log. plausibility.h is a further step that the
 * diagnosis runs. */
#pragma once

#include "formats/common/format.h"
#include "model/bundle.h"

struct load_options {
    unsigned skip;            /* SHAPE_ flags of what the caller does not need. It may be decoded anyway */
    profile_kinds skip_kinds; /* profiles of these kinds are not needed, and may be loaded without their samples */
    bool read_again;          /* bundle_each_log_line will be called, so an input that is a pipe is kept in memory */
    bool any_format;          /* succeed if any file has a known format, even if it holds no evidence */
    bool totals_only;         /* see struct sink; it applies only if the input is one file */
    struct symbolizer *symbolizer; /* see struct sink */
};

/* Reads `paths` as one bundle. "-" is standard input. Damaged parts are listed in `problems`, and the rest is used.
 * It fails only if nothing could be read, and the error then names the input. */
struct error *bundle_load(const char *const *paths, size_t count, struct bundle **bundle) MUST_USE;
struct error *bundle_load_with(const char *const *paths, size_t count, struct load_options options,
                               struct bundle **bundle) MUST_USE;

/* Whether `path` is a bundle by itself (a folder, an archive or a pipe), and not one of several loose files. */
bool bundle_is_standalone(const char *path);

/* Reads the inputs again, and calls `visit` for each line of each log, one file at a time. The member's target is never
 * NULL. The visitor returns false to stop. */
typedef bool bundle_line_visitor(void *context, const struct member *member, const struct log_line *line);
void bundle_each_log_line(const struct bundle *bundle, bundle_line_visitor *visit, void *context);
