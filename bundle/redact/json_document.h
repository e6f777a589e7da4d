/* Masks a parsed JSON document. */
#pragma once

#include "redact/redact.h"

/* Changes its strings and keys in place. Numbers are kept, since a diagnosis reads them. */
void redact_document(struct redactor *redactor, cJSON *document);
