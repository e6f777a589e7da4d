/* Secrets that fill a list, a map or several lines: environments, Consul's `tokens`, YAML's | and HCL's heredocs.
 * A block ends with its bracket or its indentation, so one that was cut off does not swallow the rest of a log. */
#pragma once

#include "redact/scan/scan.h"

/* Starts a block if that is what `value`, which follows a name with this `meaning`, opens. */
bool block_open(struct secret_scan *scan, struct bytes value, struct name_meaning meaning);

/* Ends the block unless it goes on in the line whose first token is ahead. */
void block_check_line(struct secret_scan *scan, struct bytes ahead);

/* Deals with one token. False if the block has ended before it. */
bool block_step(struct secret_scan *scan, struct bytes ahead);
