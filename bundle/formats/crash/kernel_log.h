/* Recognizes OOM kills and segfaults in the kernel's log, in any form of `dmesg` or the journal. It also recognizes the
 * OOM kills that systemd and container runtimes report. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser kernel_log_parser;
