/* The file that translates stand-ins back: a line of "STAND-IN<tab>NAME" for each. A later run reads it and adds to it,
 * so that one machine has the same stand-in in every bundle. */
#pragma once

#include "pseudonyms/pseudonyms.h"

#define KEY_FILE_ADVICE "addresses and host names are replaced; keep %s, which translates them back"

/* Where it goes unless the user says: beside `output`, or in the current folder if that is NULL. The caller frees it.
 */
char *key_file_default_path(const char *output);

/* Makes it if need be, for its owner's eyes only, locks it, and reads it into `pseudonyms`. The caller closes `*fd`. */
struct error *key_file_open(const char *path, struct pseudonyms *pseudonyms, int *fd) MUST_USE;

/* Assigns the missing stand-ins, and appends them. */
struct error *key_file_append(int fd, struct pseudonyms *pseudonyms) MUST_USE;

/* Reads it the other way round, so that pseudonyms_replace puts the real names back. */
struct error *key_file_read_reversed(const char *path, struct pseudonyms *pseudonyms) MUST_USE;
