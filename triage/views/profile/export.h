/* A profile in the formats that other tools read. */
#pragma once

#include "views/display.h"

/* Every sample type is kept, and the subject's becomes the default. A screen is refused. */
struct error *export_pprof(const struct display *display, const struct selected_profile *subject) MUST_USE;

/* "root;…;leaf value", in the order of the alphabet. */
struct error *export_folded(const struct display *display, const struct selected_profile *subject) MUST_USE;

/* speedscope's "sampled" profile. It has no place for negative values, so a difference may be refused. */
struct error *export_speedscope(const struct display *display, const struct selected_profile *subject) MUST_USE;
