/* Where a watch puts its bundles, and what lies there already. The caps on the disk and the cool-down go by that, so
 * they hold also when a supervisor starts the watch again. Nothing is ever deleted. */
#pragma once

#include "run/options.h"

struct shelf {
    const char *folder;        /* "", or with a slash at its end */
    const char *stem, *ending; /* a name is "<stem>-<time><ending>" */
    const char *only_path;     /* or it is this, for a single bundle */
};

/* Its strings live in the options' arena. */
struct error *shelf_open(const struct options *options, struct shelf *shelf) MUST_USE;

/* The caller frees it. */
char *shelf_path(const struct shelf *shelf, int64_t time);

struct shelf_contents {
    uint64_t size;  /* with the folders that killed runs have left */
    int64_t newest; /* when the last bundle was written; 0: there is none */
};

struct shelf_contents shelf_look(const struct shelf *shelf);
