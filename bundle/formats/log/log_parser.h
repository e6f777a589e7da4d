/* One line of a log, in any of the usual forms: hclog, zap, klog, logfmt, JSON, Go's own and access logs; bare, or
 * inside an envelope (log_envelope.h). */
#pragma once

#include "base/buffer.h"
#include "model/log.h"

/* What was found around the latest line. It is borrowed until the next. */
struct log_envelope {
    struct bytes body;    /* the line, or what its JSON object holds, without colors: where stacks are looked for */
    struct bytes source;  /* the pod or stream that its JSON object names; may be empty */
    struct bytes payload; /* exactly what a container runtime wrapped; `data` is NULL if none did */
    bool partial;         /* the next entry's payload continues this one's */
    int64_t time;         /* the outermost time, by which an export is sorted; or 0 */
};

/* Set `written`, and leave the rest zero. */
struct log_parser {
    int64_t file_mtime; /* when the file was, for dates without a year */
    struct log_envelope envelope;
    struct buffer plain, unwrapped, message, body, source, payload_key;
    bool payloads_end_in_newline;
};

/* Always fills `line`, which is borrowed until the next call. Says whether the text has the form of a log's line, as
 * opposed to one that continues another, or any other text. */
bool log_parser_line(struct log_parser *parser, struct bytes text, struct log_line *line);

/* Whether `text` is, by its look, a line of a log or of a stack. */
bool log_parser_recognizes(const char *text);

void log_parser_free(struct log_parser *parser);
