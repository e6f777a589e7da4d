/* Where a watch puts its bundles, and what lies there already. The caps on the disk and the cool-down go by that, so
 * they hold also when a supervisor starts the watch again. Nothing is ever deleted. */
#pragma once

#include "options/options.h"

struct output_dir {
    const char *folder;        /* "", or with a slash at its end */
    const char *stem, *ending; /* a name is "<stem>-<time><ending>" */
    const char *only_path;     /* or it is this, for a single bundle */
};

/* Its strings live in the options' arena. */
struct error *output_dir_open(const struct options *options, struct output_dir *shelf) MUST_USE;

/* The caller frees it. */
char *output_dir_path(const struct output_dir *shelf, int64_t time);

struct output_dir_contents {
    uint64_t size;  /* with the folders that killed runs have left */
    int64_t newest; /* when the last bundle was written; 0: there is none */
};

struct output_dir_contents output_dir_scan(const struct output_dir *shelf);
