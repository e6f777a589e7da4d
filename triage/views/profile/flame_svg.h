/* Draws a flame graph as one SVG file. In a browser, the embedded flame.js adds zoom and search. */
#pragma once

#include "views/display.h"

/* The root is at the top. The display's limit is the maximum number of frames. */
void flame_svg_print(const struct display *display, const struct selected_profile *selected, bool inverted);
