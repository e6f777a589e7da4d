/* Logs, stack dumps and crash reports, which are all read in one way. It bids for any text that no other format wants,
 * since a stack may stand anywhere, and says afterwards what the file was. */
#pragma once

#include "formats/common/format.h"

extern const struct format text_format;
