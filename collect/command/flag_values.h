/* The readers for the values of options. Each parses `text` into a field of the type that is noted. `text` is one of
 * the process's arguments, or NULL for a switch without a value. */
#pragma once

#include "cli/flags.h"
#include "options/options.h"

flag_reader flag_values_text;        /* const char * */
flag_reader flag_values_words;       /* struct string_list: appends */
flag_reader flag_values_duration;    /* int64_t, above 0 */
flag_reader flag_values_count;       /* int64_t */
flag_reader flag_values_size;        /* int64_t, in bytes, above 0 */
flag_reader flag_values_switch;      /* bool */
flag_reader flag_values_negated;     /* bool: true for "=false" */
flag_reader flag_values_presence;    /* const char *: "", or NULL for "=false" */
flag_reader flag_values_captures;    /* struct capture_choice */
flag_reader flag_values_log_level;   /* const char * */
flag_reader flag_values_secret_file; /* const char *: the file's content */
flag_reader flag_values_header_file; /* struct string_list: appends each line of the file */

/* These overwrite the secret parts of `text`, so that `ps` does not show them. */
flag_reader flag_values_secret;          /* const char * */
flag_reader flag_values_required_secret; /* const char *, not empty */
flag_reader flag_values_header;          /* struct string_list: appends each line */
flag_reader flag_values_url;             /* const char * */
flag_reader flag_values_target;          /* struct string_list: appends */
