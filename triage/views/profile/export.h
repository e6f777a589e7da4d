/* Writes a profile in pprof's and speedscope's formats. */
#pragma once

#include "views/display.h"

/* Keeps every sample type, and makes the selected one the default. It refuses to write to a terminal. */
struct error *export_pprof(const struct display *display, const struct selected_profile *selected) MUST_USE;

/* Writes a "sampled" profile. It fails on negative values, which a difference may have. */
struct error *export_speedscope(const struct display *display, const struct selected_profile *selected) MUST_USE;
