/* Request headers that are given as a JSON object, as in VAULT_HEADERS={"X-Gateway-Key": "secret"}. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "redact/redact.h"

/* Sets `*headers` to "Name: value" lines, with NULL last. The error repeats no value, as any may be a secret. */
struct error *json_headers_parse(struct arena *arena, const char *json, const char *const **headers) MUST_USE;

/* Has the redactor mask every value in `json`, which may be NULL or invalid. */
void json_headers_protect(struct redactor *redactor, const char *json);
