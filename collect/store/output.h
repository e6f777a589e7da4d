/* Where the bundle goes. The spool's folder is created beside it, and becomes the bundle at the end. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "store/manifest.h"

struct bundle_output {
    const char *path; /* "-" for standard output */
    bool as_folder;   /* not packed into an archive */
    bool force;
    bool pseudonymize;
    const char *key_path; /* of the pseudonyms; NULL: the default */

    /* The rest is set by output_open. Other users can rename or replace things in a shared folder, so `spool_name` is
     * only for messages. The two paths lead through open file descriptors, and so always to the same folders. */
    const char *spool_name;
    const char *spool_path, *parent_path;
    int spool_fd;
};

/* What goes into the archive. */
struct bundle_contents {
    const cJSON *manifest_json;        /* becomes manifest.json */
    const struct manifest_file *files; /* in the spool */
    size_t file_count;
    int64_t start; /* the date in the name of the archive's top folder */
};

/* Also true for a path such as /dev/stdout. */
bool output_is_stdout(const struct bundle_output *output);

/* Standard output, a pipe or a device: it is written to, and never replaced. */
bool output_is_stream(const struct bundle_output *output);

/* Checks, before any work is done, that the bundle would not overwrite anything. */
struct error *output_check_path(const struct bundle_output *output) MUST_USE;

/* Creates the spool's folder: OUTPUT.partial, or one in the temporary folder if the output is a stream. Its file
 * descriptors are closed with `arena`. */
struct error *output_open(struct bundle_output *output, struct arena *arena) MUST_USE;

/* The size that the archive would have, and roughly what one file adds to it. Read errors are ignored here;
 * output_write_bundle reports them. */
uint64_t output_measure(const struct bundle_output *output, const struct bundle_contents *contents);
uint64_t output_measure_file(const struct bundle_output *output, const struct manifest_file *file);

/* Turns the spool into the bundle. */
struct error *output_write_bundle(const struct bundle_output *output, const struct bundle_contents *contents) MUST_USE;

/* Replaces the journal in the spool's folder with the final manifest, which makes that folder a finished bundle. */
struct error *output_write_manifest(const struct bundle_output *output, const cJSON *manifest_json) MUST_USE;

/* Removes the spool's folder. */
void output_abandon(const struct bundle_output *output);
