/* The `traces` view: whole stacks with their labels, heaviest first. */
#pragma once

#include "views/display.h"

/* With `lines`, each frame shows its file and line, and stacks that differ only in lines are not merged. */
void traces_print(const struct display *display, const struct selected_profile *selected, bool lines);
