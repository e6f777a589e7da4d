/* Splits a log line into key=value fields, and knows what the common keys mean. */
#pragma once

#include "model/log.h"

enum log_field_role {
    ROLE_NONE,
    ROLE_TIME,
    ROLE_LEVEL,
    ROLE_MESSAGE,
    ROLE_LOGGER,
    ROLE_METHOD,
    ROLE_URL,
    ROLE_CLIENT,
    ROLE_STATUS,
    ROLE_ERROR,
    ROLE_LATENCY,
    ROLE_MILLISECONDS,
    ROLE_COUNT
};

enum log_field_role log_fields_role(struct bytes key);

struct log_field {
    struct bytes whole;
    struct bytes key;   /* empty for a plain word */
    struct bytes value; /* without its quotation marks, and still escaped */
};

/* Consumes the next field or plain word. Returns false at the end. */
bool log_fields_next(struct bytes *rest, struct log_field *field);

/* "INFO", "warning", "ERR" and the like, in any case; else LOG_UNKNOWN. */
enum log_level log_fields_level(struct bytes word);

/* If the line's message reports a request that was served, sets its method, URL, client and latency. */
void log_fields_find_request(struct log_line *line);
