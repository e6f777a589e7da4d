/* Sets up a fetch for one of net/http/pprof's endpoints. `endpoint` is what follows the product's pprof path. */
#pragma once

#include "sources/http/fetch.h"

/* Whether that kind of profile is wanted, and the product offers it. */
bool pprof_fetch_is_offered(const struct target *target, enum capture capture);

/* The fetch is disabled unless the profile is wanted and offered. One that is only wanted is listed as absent. */
struct fetch pprof_fetch_new(struct target *target, enum capture capture, void (*done)(struct fetch *), void *owner);

/* Prepares such a fetch for fetch_snapshot. */
void pprof_fetch_set_endpoint(struct fetch *fetch, const char *endpoint, const char *name);

/* Adds the request to a dry run, if the profile is wanted and offered. */
void pprof_fetch_describe(const struct target *target, struct dry_run_plan *plan, enum capture capture,
                          const char *endpoint, const char *name, const char *when);
