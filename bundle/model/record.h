/* A timed JSON document, read by path with parse/json.h: versions, configuration, members, process tables. */
#pragma once

#include "parse/json.h"

struct record {
    const char *name; /* its file's base name without the extension: "agent", "system" */
    const char *file;
    int64_t time; /* 0: unknown */
    cJSON *document;
};
