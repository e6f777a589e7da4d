/* Masks a JSON document that has been parsed. */
#pragma once

#include "redact/redact.h"

/* Changes its strings and keys in place. Numbers stay, since they are what a diagnosis reads. */
void redact_document(struct redactor *redactor, cJSON *document);
