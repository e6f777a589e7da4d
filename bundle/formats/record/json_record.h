/* Any other JSON, as records. A file is one record; several values in it become an array. But where each of those
 * has a `timestamp` or a `time`, as a series of polls has, each is a record of its own. */
#pragma once

#include "formats/common/format.h"

extern const struct format json_record_format;

/* Takes `document` over, as a record that is named after the sink's file. */
void json_record_add(struct sink *sink, cJSON *document);
