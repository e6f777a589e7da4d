/* The end of a collection: the bundle is written, told of, and uploaded if that was asked for. */
#pragma once

#include "command/console.h"

/* Warns if the upload's URL will have expired in `wait`. */
void deliver_check_expiry(const struct options *options, int64_t wait);

/* False if the bundle is incomplete, or its upload has failed. */
bool deliver_bundle(struct run *run, struct console *console);
