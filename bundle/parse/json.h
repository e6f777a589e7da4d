/* bundle/parse: wrappers of the libraries that parse general-purpose syntax: json (cJSON), yaml (libyaml) and regex
 * (PCRE2). They apply our limits and return our errors. Readers of profiles, metrics and logs are in bundle/formats.
 *
 * This header has helpers to read and build cJSON documents. Every lookup accepts NULL as the document. */
#pragma once

#include <cjson/cJSON.h>

#include "base/arena.h"

DEFINE_AUTO(cJSON, cJSON_Delete)

/* Parses the value at the start of `text`, and sets `end` to where it ends or where the syntax error is.
 * If `arena` is not NULL, the tree is allocated there and must not be modified or deleted. That avoids fragmenting the
 * heap when many large documents are parsed in a row. */
cJSON *json_parse(struct arena *arena, struct bytes text, const char **end);

/* The value at a path of keys and array indexes, such as "Config.Version" or "0.health.version"; or NULL. */
cJSON *json_at(const cJSON *document, const char *path);

/* The string at `path`, or NULL. */
const char *json_text(const cJSON *document, const char *path);

/* The number at `path`, which may be quoted; or NaN. */
double json_number(const cJSON *document, const char *path);

/* The RFC 3339 time at `path`, or 0. */
int64_t json_time(const cJSON *document, const char *path);

/* Creates a string from untrusted bytes, replacing invalid UTF-8. */
cJSON *json_new_text(struct bytes text);

/* Adds such a string under `key`, or null if `text` is NULL. If `key` is NULL, `parent` must be an array. */
void json_add_text(cJSON *parent, const char *key, const char *text);

/* Appends an empty object to `array`, and returns it. */
cJSON *json_add_object(cJSON *array);

/* Prints the document on one line, escaping every character that could control a terminal. The caller frees it. */
char *json_print_escaped(const cJSON *document);
