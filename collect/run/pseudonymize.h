/* --pseudonymize: replaces the addresses and host names in the finished spool, just before it becomes the bundle. */
#pragma once

#include "pseudonyms/pseudonyms.h"
#include "run/run.h"

/* Rewrites and renames the files, and writes the key. */
struct error *pseudonymize_files(struct run *run, struct pseudonyms *pseudonyms) MUST_USE;

/* Returns the manifest's JSON with the same replacements. The caller owns it. */
cJSON *pseudonymize_manifest(const struct manifest *manifest, struct pseudonyms *pseudonyms);
