/* The ways in which logs write a time, besides those of base/timestamp.h. Each moves past it or leaves `rest`. */
#pragma once

#include "parse/json.h"

/* "0301 10:00:00.123456", after klog's level letter. The year is the latest that puts it before `written`. */
bool log_time_consume_klog(struct bytes *rest, int64_t written, int64_t *time);

/* "Mar  1 10:00:00", with the year found likewise. */
bool log_time_consume_syslog(struct bytes *rest, int64_t written, int64_t *time);

/* "Sun Mar  1 10:00:00 2026", as `dmesg -T` has it. */
bool log_time_consume_ctime(struct bytes *rest, int64_t *time);

/* "01/Mar/2026:10:00:00 +0000". */
bool log_time_consume_access(struct bytes *rest, int64_t *time);

/* A field's value: a date, or a count since 1970 in any unit from seconds to nanoseconds. Else 0. */
int64_t log_time_from_text(struct bytes value);
int64_t log_time_from_number(double number);
int64_t log_time_from_json(const cJSON *value); /* which may be NULL */
