/* Reading and writing cJSON documents. Every reader takes NULL for a document. */
#pragma once

#include <cjson/cJSON.h>

#include "base/arena.h"

DEFINE_AUTO(cJSON, cJSON_Delete)

/* Parses the value at the start of `text`, and sets `end` to where it ends or goes wrong. With an arena the tree lives
 * there, and is neither changed nor deleted: one after another, large trees would scatter over the heap. */
cJSON *json_parse(struct arena *arena, struct bytes text, const char **end);

/* Follows keys and array positions, as in "Config.Version" or "0.health.version". NULL where it leads nowhere. */
cJSON *json_at(const cJSON *document, const char *path);

/* The string at `path`, or NULL. */
const char *json_text(const cJSON *document, const char *path);

/* The number at `path`, also where a string holds it, or NaN. */
double json_number(const cJSON *document, const char *path);

/* The RFC 3339 time at `path`, or 0. */
int64_t json_time(const cJSON *document, const char *path);

/* A string made of untrusted bytes, always valid UTF-8. */
cJSON *json_new_text(struct bytes text);

/* Adds such a string under `key`, or null for NULL. With no key, `parent` is an array. */
void json_add_text(cJSON *parent, const char *key, const char *text);

/* Adds an empty object to `array`, and returns it. */
cJSON *json_add_object(cJSON *array);

/* The document on one line, with every character that could steer a terminal as an escape. The caller frees it. */
char *json_print_escaped(const cJSON *document);
