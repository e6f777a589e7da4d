/* Checks the ranges of the options, and rejects the combinations that can't work. */
#pragma once

#include "options/options.h"

/* This one also sets a watch's defaults. A `max_bundles` below 0 means that it was not given. */
struct error *option_checks_watch(struct options *options) MUST_USE;

struct error *option_checks_delivery(const struct options *options) MUST_USE;
struct error *option_checks_collection(const struct options *options) MUST_USE;
struct error *option_checks_targets(const struct options *options) MUST_USE;
