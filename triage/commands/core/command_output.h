/* Where a command's result goes: standard output, or the file that -o names. The file is opened at the first write,
 * so a command that fails earlier leaves an existing file intact. Write errors are checked once, at the end. */
#pragma once

#include "cli/flags.h"
#include "views/text/terminal.h"

/* The option -o FILE, which sets a `const char *`. */
extern const struct flag command_output_flags[];

struct command_output;

/* `path` is borrowed. NULL and "-" are standard output. */
struct command_output *command_output_new(const char *path);
void command_output_free(struct command_output *output);
DEFINE_AUTO(command_output, command_output_free)

/* Fails if `path` is one of the inputs, which writing would destroy. */
struct error *command_output_check_path(const char *path, struct string_list inputs) MUST_USE;

/* Whether `path`, which may be NULL, ends in one of `extensions`, as in ".md .markdown". Case is ignored. */
bool command_output_has_extension(const char *path, const char *extensions);

/* The stream to write to. It lives as long as the output. */
const struct terminal *command_output_terminal(const struct command_output *output);

/* Flushes and closes the output, and returns the first error. A closed pipe is not an error. */
struct error *command_output_finish(struct command_output *output) MUST_USE;
