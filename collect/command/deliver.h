/* The end of a collection: writes the bundle, prints its path, and uploads it if that was asked for. */
#pragma once

#include "command/console.h"

/* Warns if the upload's URL will have expired after `wait`. */
void deliver_check_expiry(const struct options *options, int64_t wait);

/* Returns false if the bundle is incomplete, or if its upload has failed. */
bool deliver_bundle(struct run *run, struct console *console);

/* Uploads a file, and shows the progress. Returns false if that has failed. */
bool deliver_upload(const struct upload_options *options, const char *path, struct console *console);
