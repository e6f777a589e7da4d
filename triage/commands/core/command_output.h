/* Where a command's result goes: standard output, or the file that -o names. The file is opened at the first
 * write, so a command that fails before it leaves an older file alone. Writes are checked once, at the end. */
#pragma once

#include "cli/flags.h"
#include "views/text/terminal.h"

/* -o FILE. Its settings are one `const char *`. */
extern const struct flag command_output_flags[];

struct command_output;

/* `path` is borrowed. NULL and "-" are standard output. */
struct command_output *command_output_new(const char *path);
void command_output_free(struct command_output *output);
DEFINE_AUTO(command_output, command_output_free)

/* Refuses a `path` that is one of the inputs, which writing would destroy. */
struct error *command_output_check_path(const char *path, struct string_list inputs) MUST_USE;

/* Whether `path`, which may be NULL, ends in one of `extensions`, as in ".md .markdown", in any case. */
bool command_output_has_extension(const char *path, const char *extensions);

/* What to write to. It lives as long as the output. */
const struct terminal *command_output_terminal(const struct command_output *output);

/* Writes what is left, and says what went wrong at any point. A reader that has gone away is no error. */
struct error *command_output_finish(struct command_output *output) MUST_USE;
