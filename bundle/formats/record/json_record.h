/* JSON that no other reader accepts is kept as records: parsed documents that rules look into by path.
 * A file is one record, and several values in one file become an array. But if every value has a `timestamp` or a
 * `time`, as in a series of polls, each is a record of its own. kubernetes.h finds pods and events in a record, and
 * kubernetes_yaml.h makes a record of those in YAML. */
#pragma once

#include "formats/common/format.h"

extern const struct format json_record_format;

/* Takes ownership of `document`, and adds it as a record named after the sink's file. */
void json_record_add(struct sink *sink, cJSON *document);
