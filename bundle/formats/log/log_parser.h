/* Parses one line of a log into its time, level and message. No format is configured: each line is tried against the
 * usual forms (hclog, zap, klog, logfmt, JSON, Go's `log` and access logs), after any envelope that a log system put
 * around it has been removed.
 *
 *     log_envelope.h   prefixes and JSON wrappers, from syslog, container runtimes and log stores
 *     log_time.h       time formats
 *     log_fields.h     key=value fields, levels, and HTTP requests in a message
 *     log_keywords.h   the hash table in which keys and levels are looked up
 *     log_json.h       entries that are JSON objects
 *     stack_line.h     recognizes the lines of stack traces
 *     log_batcher.h    adds parsed lines to the model's log, on a second thread
 *
 * text/ drives this parser over a whole file. */
#pragma once

#include "base/buffer.h"
#include "model/log.h"

/* What was found around the latest line. It is valid until the next line is parsed. */
struct log_envelope {
    struct bytes body;    /* the line, or the text in its JSON wrapper, without colors; stacks are looked for here */
    struct bytes source;  /* the pod or stream that the JSON wrapper names; may be empty */
    struct bytes payload; /* exactly what a container runtime wrapped; `data` is NULL if none did */
    bool partial;         /* the next entry's payload continues this one */
    int64_t time;         /* the outermost time, by which an export is sorted; or 0 */
};

/* Set `file_mtime`, and leave the rest zero. */
struct log_parser {
    int64_t file_mtime; /* to complete dates that have no year */
    struct log_envelope envelope;
    struct buffer plain, unwrapped, message, body, source, payload_key;
    bool payloads_end_in_newline;
};

/* Always fills `line`, which is valid until the next call. Returns true if the text looks like a log entry, and false
 * for a continuation line or any other text. */
bool log_parser_line(struct log_parser *parser, struct bytes text, struct log_line *line);

/* Whether `text` looks like a line of a log or of a stack. */
bool log_parser_recognizes(const char *text);

void log_parser_free(struct log_parser *parser);
