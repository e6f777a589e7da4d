/* The time formats of logs, other than those in base/timestamp.h. Each `consume` function leaves `rest` unchanged when
 * it returns false. */
#pragma once

#include "parse/json.h"

/* "0301 10:00:00.123456", after klog's level letter. The year is the latest one that puts the time before `mtime`. */
bool log_time_consume_klog(struct bytes *rest, int64_t mtime, int64_t *time);

/* "Mar  1 10:00:00", with the year found likewise. */
bool log_time_consume_syslog(struct bytes *rest, int64_t mtime, int64_t *time);

/* "Sun Mar  1 10:00:00 2026", as `dmesg -T` has it. */
bool log_time_consume_ctime(struct bytes *rest, int64_t *time);

/* "01/Mar/2026:10:00:00 +0000". */
bool log_time_consume_access(struct bytes *rest, int64_t *time);

/* Parse a field's value: a date, or a Unix time in any unit from seconds to nanoseconds. They return 0 on failure. */
int64_t log_time_from_text(struct bytes value);
int64_t log_time_from_number(double number);
int64_t log_time_from_json(const cJSON *value); /* which may be NULL */
