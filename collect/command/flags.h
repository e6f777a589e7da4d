/* Parses the options of a collection. Each may also be written with one dash, as `consul debug` takes them. */
#pragma once

#include "options/options.h"

/* Secrets among the arguments are overwritten there, so that `ps` does not show them. */
struct error *flags_parse_options(struct arena *arena, int argc, char **argv, struct options *options) MUST_USE;

void flags_print_help(void);
