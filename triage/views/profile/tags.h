/* The `tags` view: a profile summed by the values of each label. */
#pragma once

#include "views/display.h"

/* The display's limit applies to the values of each key. */
void tags_print(const struct display *display, const struct selected_profile *selected);
