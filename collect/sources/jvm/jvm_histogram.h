/* The JVM's class histogram, as `jmap -histo` prints it. */
#pragma once

#include "parse/json.h"

/* {"classes": [{"name", "objects", "bytes"}], "total_bytes"}, of the largest classes. The caller frees it. */
cJSON *jvm_histogram_parse(struct bytes text);
