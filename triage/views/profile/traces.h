/* Whole stacks with their labels, heaviest first. */
#pragma once

#include "views/display.h"

/* With `lines`, frames show their file and line, and stacks that differ only in those stay apart. */
void traces_print(const struct display *display, const struct selected_profile *subject, bool lines);
