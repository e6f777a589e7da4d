/* A JSON document with a time, such as a version, a configuration or a process table. Read it with parse/json.h. */
#pragma once

#include "parse/json.h"

struct record {
    const char *name; /* its file's base name without the extension: "agent", "system" */
    const char *file;
    int64_t time; /* 0 if unknown */
    cJSON *document;
};
