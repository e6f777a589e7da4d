/* Removes what a log system puts around an entry: known prefixes, or a JSON object that wraps it. Each function needs
 * only the entry itself. Unknown prefixes are learned from nearby stack frames, in text/line_prefixes.h.
 * The `consume` functions leave `rest` unchanged when they return false. */
#pragma once

#include "base/buffer.h"
#include "parse/json.h"

/* Consumes a time, and the host and program that syslog puts after it. `mtime` completes a date that has no year. */
bool log_envelope_consume_time(struct bytes *rest, int64_t mtime, int64_t *time);

/* Consumes a container runtime's "stdout F " or "stderr P ". P means that the next entry continues this one. */
bool log_envelope_consume_stream(struct bytes *rest, bool *partial);

/* Consumes "[pod/web-1/app]" or "web-1  |". */
bool log_envelope_consume_container(struct bytes *rest);

/* Consumes {key="value", ...}, and sets `labels` to the text between the braces. */
bool log_envelope_consume_labels(struct bytes *rest, struct bytes *labels);

/* Whether a field or label with this key identifies the process that wrote the line. */
bool log_envelope_is_source_key(struct bytes key);

/* Whether a field with this key usually holds a log's line or message. */
bool log_envelope_is_text_key(struct bytes key);

struct log_payload {
    const cJSON *holder; /* the object whose field it is */
    const char *text;
    bool is_message; /* the field is a logger's message, so `holder` may be the entry itself */
};

/* Finds the field that holds the text, in `object` or a nested object. If no key is a well-known one, it picks the
 * first field that `is_text` accepts, and stores its key in `learned` for later calls. */
bool log_envelope_find_payload(const cJSON *object, bool (*is_text)(const char *), struct buffer *learned,
                               struct log_payload *payload);

/* The first time among the fields, or 0. */
int64_t log_envelope_time(const cJSON *object);

/* Appends the pod, container or stream that the fields name. With `include_hosts`, a host or a pid counts too. In a
 * program's own entry, those more often describe a request. */
void log_envelope_add_source(const cJSON *object, bool include_hosts, struct buffer *source);
