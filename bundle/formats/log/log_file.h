/* Logs. A line without a time takes that of the line before it. A goroutine dump in a log gives its profile too. */
#pragma once

#include "formats/format.h"

extern const struct format log_file_format;
