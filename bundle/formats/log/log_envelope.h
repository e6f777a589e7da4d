/* What a log system puts around one entry, as far as that entry alone shows it: fields before it, or a JSON object
 * that holds it. Other prefixes are learned from stack frames, in text/prefix.h. */
#pragma once

#include "base/buffer.h"
#include "parse/json.h"

/* Takes a time from the start of `rest`, with the host and program that syslog puts after it. `written` is when the
 * file was. */
bool log_envelope_consume_time(struct bytes *rest, int64_t written, int64_t *time);

/* Takes a container runtime's "stdout F " or "stderr P ". With a P, the next entry continues this one. */
bool log_envelope_consume_stream(struct bytes *rest, bool *partial);

/* Takes "[pod/web-1/app]" or "web-1  |". */
bool log_envelope_consume_container(struct bytes *rest);

/* Takes {key="value", ...}, and sets `labels` to what is between the braces. */
bool log_envelope_consume_labels(struct bytes *rest, struct bytes *labels);

/* Whether a field or a label with this key tells one process from another. */
bool log_envelope_is_source_key(struct bytes key);

/* Whether a field with this key usually holds a log's line or message. */
bool log_envelope_is_text_key(struct bytes key);

struct log_payload {
    const cJSON *holder; /* the object whose field it is */
    const char *text;
    bool is_message; /* the field is a logger's message, so `holder` may be the entry itself */
};

/* Finds the field that holds the text, in `object` or in an object inside it. Where no key is a usual one, it is the
 * first field for which `is_text` holds. Its key is then kept in `learned`, and counts as usual from there on. */
bool log_envelope_find_payload(const cJSON *object, bool (*is_text)(const char *), struct buffer *learned,
                               struct log_payload *payload);

/* The first time among the fields, or 0. */
int64_t log_envelope_time(const cJSON *object);

/* Appends the pod, container or stream that the fields name. With `loosely`, a host or a process id counts too; in a
 * program's own entry those are more often a request's. */
void log_envelope_add_source(const cJSON *object, bool loosely, struct buffer *source);
