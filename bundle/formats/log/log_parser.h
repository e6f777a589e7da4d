/* One line of a log, in any of the usual forms: hclog, zap, klog, logfmt, JSON, Go's own and access logs; bare, or
 * behind what the journal, syslog, Docker or Kubernetes put before it. */
#pragma once

#include "base/buffer.h"
#include "model/log.h"

/* Set `written`, and leave the rest zero. */
struct log_parser {
    int64_t written; /* when the file was, for dates without a year */
    struct buffer plain, unwrapped, message;
};

/* Always fills `line`, which is borrowed until the next call. Says whether the text has the form of a log's line, as
 * opposed to one that continues another, or any other text. */
bool log_parser_line(struct log_parser *parser, struct bytes text, struct log_line *line);

void log_parser_free(struct log_parser *parser);
