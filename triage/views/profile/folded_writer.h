/* Writes folded stacks, the input format of flamegraph.pl. */
#pragma once

#include "views/display.h"

/* Prints "root;…;leaf value" for each distinct stack, with the lines sorted bytewise. */
void folded_writer_print(const struct display *display, const struct selected_profile *selected);
