/* Options that depend on each other: their defaults, and the combinations that can't work. */
#pragma once

#include "options/options.h"

/* A `max_bundles` below 0 has not been given. */
struct error *option_checks_watch(struct options *options) MUST_USE;
struct error *option_checks_delivery(const struct options *options) MUST_USE;
