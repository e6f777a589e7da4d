/* The folder that a watch writes its bundles to. --max-disk and the cool-down go by the bundles that are in it, so they
 * still hold when a supervisor restarts the watch. Nothing is ever deleted. */
#pragma once

#include "options/options.h"

struct output_dir {
    const char *folder;           /* "", or a path that ends in a slash */
    const char *stem, *extension; /* a bundle's name is "<stem>-<time><extension>" */
    const char *single_path;      /* if it is not NULL, there is only one bundle, and this is its path */
};

/* The strings live in the options' arena. */
struct error *output_dir_open(const struct options *options, struct output_dir *dir) MUST_USE;

/* The path for a bundle of that date. The caller frees it. */
char *output_dir_path(const struct output_dir *dir, int64_t time);

struct output_dir_contents {
    uint64_t size;  /* it includes the spools that killed runs have left */
    int64_t newest; /* when the last bundle was written; 0: there is none */
};

struct output_dir_contents output_dir_scan(const struct output_dir *dir);
