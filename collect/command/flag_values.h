/* The kinds of value that a flag can have. Each reads `text`, which is an argument of the process or NULL for a bare
 * switch, into a field of the type that is noted. */
#pragma once

#include "cli/flags.h"
#include "options/options.h"

flag_reader flag_values_text;        /* const char * */
flag_reader flag_values_words;       /* struct words: one more */
flag_reader flag_values_duration;    /* int64_t, above 0 */
flag_reader flag_values_count;       /* int64_t */
flag_reader flag_values_size;        /* int64_t, in bytes, above 0 */
flag_reader flag_values_switch;      /* bool */
flag_reader flag_values_opposite;    /* bool, true for "=false" */
flag_reader flag_values_mark;        /* const char *, NULL for "=false" */
flag_reader flag_values_captures;    /* struct capture_choice */
flag_reader flag_values_log_level;   /* const char * */
flag_reader flag_values_secret_file; /* const char *: the file's content */
flag_reader flag_values_header_file; /* struct words: one more for each line of the file */

/* These overwrite in `text` what is secret. */
flag_reader flag_values_secret; /* const char * */
flag_reader flag_values_hidden; /* const char *: a secret that must not be empty */
flag_reader flag_values_header; /* struct words: one more for each line */
flag_reader flag_values_url;    /* const char * */
flag_reader flag_values_target; /* struct words: one more */
