/* A flame graph as one SVG file. It zooms and searches in a browser, and is a plain picture anywhere else. */
#pragma once

#include "views/display.h"

/* The root is at the top. The display's limit is on frames. */
void flame_svg_print(const struct display *display, const struct selected_profile *subject, bool inverted);
