/* OOM kills and segfaults as the kernel reports them, in any form of `dmesg` or in the journal, and OOM kills as
 * systemd and container runtimes report them. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser kernel_log_parser;
