/* A log that was exported as a YAML document for each entry, as `gcloud logging read` does by default. */
#pragma once

#include "base/buffer.h"

bool yaml_export_detect(struct bytes head);

/* The length of the first document in `text`, which starts with "---"; -1 if no other follows it there. */
ptrdiff_t yaml_export_document_length(struct bytes text);

/* Appends the document as a line of JSON. If it is not valid, its lines are appended as they are. */
void yaml_export_add_entry(struct bytes document, struct buffer *lines);
