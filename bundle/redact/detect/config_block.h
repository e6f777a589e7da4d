/* Masks secrets that fill a list, a map or several lines: environments, Consul's `tokens`, YAML block scalars and HCL
 * heredocs. A block ends at its closing bracket or when the indentation drops, so a truncated one does not cause the
 * rest of a log to be masked. */
#pragma once

#include "redact/scan/scan.h"

/* Starts a block if `value` opens one, and returns whether it did. `meaning` is that of the name before the value. */
bool config_block_open(struct secret_scan *scan, struct bytes value, struct name_meaning meaning);

/* Called at the first token of each line. Ends the block unless the line continues it. */
void config_block_check_line(struct secret_scan *scan, struct bytes ahead);

/* Handles one token of the block. Returns false if the block has ended before that token. */
bool config_block_step(struct secret_scan *scan, struct bytes ahead);
