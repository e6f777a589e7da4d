/* The reports of BCC's and libbpf-tools' `memleak`. Each becomes a heap snapshot of the stacks that it lists.
 * A report gives the time of day and no date, so the first is placed on 1 January 1970. */
#pragma once

#include "formats/common/format.h"

extern const struct format memleak_format;
