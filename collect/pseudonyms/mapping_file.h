/* The key file maps stand-ins back to names, with one "STAND-IN<tab>NAME" line for each. A later run reads it and
 * appends to it, so a machine has the same stand-in in every bundle. */
#pragma once

#include "pseudonyms/pseudonyms.h"

#define MAPPING_FILE_ADVICE "addresses and host names are replaced; keep %s, which translates them back"

/* Returns the default path: next to `output`, or in the current directory if that is NULL. The caller frees it. */
char *mapping_file_default_path(const char *output);

/* Opens or creates the file with mode 0600, locks it, and reads it into `pseudonyms`. The caller closes `*fd`. */
struct error *mapping_file_open(const char *path, struct pseudonyms *pseudonyms, int *fd) MUST_USE;

/* Assigns the missing stand-ins, and appends them to the file. */
struct error *mapping_file_append(int fd, struct pseudonyms *pseudonyms) MUST_USE;

/* Reads the file with its columns swapped, so that pseudonyms_replace restores the real names. */
struct error *mapping_file_read_reversed(const char *path, struct pseudonyms *pseudonyms) MUST_USE;
