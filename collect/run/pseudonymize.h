/* --pseudonymize: replaces the addresses and host names in a finished spool, just before it becomes the bundle. */
#pragma once

#include "pseudonyms/pseudonyms.h"
#include "run/run.h"

/* Rewrites and renames the files, and writes the key. */
struct error *pseudonymize_files(struct run *run, struct pseudonyms *pseudonyms) MUST_USE;

/* A copy of the manifest with stand-ins, which the caller owns. */
cJSON *pseudonymize_manifest(const struct run *run, struct pseudonyms *pseudonyms);
