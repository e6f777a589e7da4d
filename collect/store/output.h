/* Where the bundle goes, and the spool's folder beside it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "parse/json.h"

struct bundle_output {
    const char *path; /* "-" for standard output */
    bool as_folder;   /* not packed */
    bool force;
    bool pseudonymize;
    const char *key_path; /* for that; NULL: the default */
    /* Set by output_open. Others may rename or replace things in a shared folder, so the name is only for people. The
     * two places keep leading to the spool's folder, and to the one that the bundle goes into. */
    const char *spool_folder, *spool_place, *parent_place;
    int spool;
};

bool output_is_stdout(const struct bundle_output *output);

/* That, a pipe or a device: it is written to, and never replaced. */
bool output_is_stream(const struct bundle_output *output);

/* Says, before any work is done, whether the output is in the way of something. */
struct error *output_check_path(const struct bundle_output *output) MUST_USE;

/* Makes the spool's folder: OUTPUT.partial, or one in the temporary folder where the output is a stream. */
struct error *output_open(struct bundle_output *output, struct arena *arena) MUST_USE;

/* The size that the archive would have, and about what one entry of `files` adds to it. What can't be read is left
 * for output_write_bundle to report. */
uint64_t output_measure(const struct bundle_output *output, const cJSON *manifest, int64_t start);
uint64_t output_measure_file(const struct bundle_output *output, const cJSON *entry);

/* Turns the spool into the bundle, which holds `manifest` and the files that it lists. */
struct error *output_write_bundle(const struct bundle_output *output, const cJSON *manifest, int64_t start) MUST_USE;

/* After a failure of that: makes the spool's folder a finished bundle where it lies. */
struct error *output_salvage(const struct bundle_output *output, const cJSON *manifest) MUST_USE;

/* Removes the spool's folder. */
void output_abandon(const struct bundle_output *output);
