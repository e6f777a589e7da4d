#include "formats/log/log_time.h"

#include <math.h>

#include <time.h>

#include "base/ascii.h"
#include "base/timestamp.h"

enum { MAX_CLOCK_LENGTH = 24 };

static bool consume_number(struct bytes *rest, size_t digits, int *number) {
    int64_t value = 0;
    if (rest->length < digits || !bytes_to_int(bytes_trim(bytes_prefix(*rest, digits)), &value) || value < 0)
        return false;
    *rest = bytes_skip(*rest, digits);
    *number = (int)value;
    return true;
}

static bool consume_month(struct bytes *rest, int *month) {
    if (!ascii_is_upper(ascii_at(*rest, 0)))
        return false;
    static const char names[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    for (*month = 1; *month <= 12 && rest->length >= 3; ++*month) {
        if (memcmp(rest->data, names + 3 * (*month - 1), 3) == 0) {
            *rest = bytes_skip(*rest, 3);
            return true;
        }
    }
    return false;
}

/* Writes `number` with leading zeros, and then `separator`. snprintf would take a tenth of the time to read a log. */
static void put_digits(char *out, size_t digits, int number, char separator) {
    out[digits] = separator;
    for (size_t i = digits; i-- > 0; number /= 10)
        out[i] = (char)('0' + number % 10);
}

/* Consumes a time of day, and combines it with the given date. */
static bool consume_clock(struct bytes *rest, int year, int month, int day, int64_t *time) {
    char text[64];
    size_t date_length = strlen("2026-03-01 ");
    put_digits(text, 4, year, '-');
    put_digits(text + strlen("2026-"), 2, month, '-');
    put_digits(text + strlen("2026-03-"), 2, day, ' ');
    struct bytes clock = bytes_prefix(*rest, MAX_CLOCK_LENGTH);
    memcpy(text + date_length, clock.data, clock.length);
    struct bytes unread = {text, date_length + clock.length};
    if (!timestamp_consume(&unread, time))
        return false;
    *rest = bytes_skip(*rest, clock.length - unread.length);
    return true;
}

static bool consume_clock_without_year(struct bytes *rest, int month, int day, int64_t mtime, int64_t *time) {
    /* The log's time zone is unknown, so its last line may appear to be up to a day later than the file. */
    time_t latest = (time_t)(mtime / SECOND + 24 * (HOUR / SECOND));
    struct tm date = {0};
    gmtime_r(&latest, &date);
    int year = date.tm_year + 1900;
    int latest_month = date.tm_mon + 1;
    if (month > latest_month || (month == latest_month && day > date.tm_mday))
        year--;
    return consume_clock(rest, year, month, day, time);
}

bool log_time_consume_klog(struct bytes *rest, int64_t mtime, int64_t *time) {
    struct bytes text = *rest;
    int month = 0;
    int day = 0;
    if (!consume_number(&text, 2, &month) || !consume_number(&text, 2, &day) || !bytes_consume(&text, " ") ||
        !consume_clock_without_year(&text, month, day, mtime, time))
        return false;
    *rest = text;
    return true;
}

bool log_time_consume_syslog(struct bytes *rest, int64_t mtime, int64_t *time) {
    struct bytes text = *rest;
    int month = 0;
    int day = 0;
    if (!consume_month(&text, &month) || !bytes_consume(&text, " ") || !consume_number(&text, 2, &day))
        return false;
    bytes_consume(&text, " ");
    if (!consume_clock_without_year(&text, month, day, mtime, time))
        return false;
    *rest = text;
    return true;
}

bool log_time_consume_ctime(struct bytes *rest, int64_t *time) {
    struct bytes text = bytes_skip(*rest, strlen("Sun"));
    int year = 0;
    int month = 0;
    int day = 0;
    if (!bytes_consume(&text, " ") || !consume_month(&text, &month) || !bytes_consume(&text, " ") ||
        !consume_number(&text, 2, &day))
        return false;
    struct bytes clock = bytes_word(&text);
    if (!bytes_consume(&text, " ") || !consume_number(&text, 4, &year) ||
        !consume_clock(&clock, year, month, day, time))
        return false;
    *rest = text;
    return true;
}

bool log_time_consume_access(struct bytes *rest, int64_t *time) {
    struct bytes text = *rest;
    int year = 0;
    int month = 0;
    int day = 0;
    if (!consume_number(&text, 2, &day) || !bytes_consume(&text, "/") || !consume_month(&text, &month) ||
        !bytes_consume(&text, "/") || !consume_number(&text, 4, &year) || !bytes_consume(&text, ":") ||
        !consume_clock(&text, year, month, day, time))
        return false;
    *rest = text;
    return true;
}

int64_t log_time_from_number(double number) {
    /* For times from 2001 to 2255, the magnitude shows the unit. A double has only enough precision for microseconds.
     */
    static const double microseconds_in[] = {1e6, 1e3, 1, 1e-3};
    for (size_t i = 0; i < sizeof microseconds_in / sizeof microseconds_in[0]; i++) {
        double microseconds = number * microseconds_in[i];
        if (microseconds >= 1e15 && microseconds < 9e15)
            return llround(microseconds) * 1000;
    }
    return 0;
}

int64_t log_time_from_text(struct bytes value) {
    int64_t time = 0;
    double number = 0;
    if (timestamp_consume(&value, &time))
        return time;
    return bytes_to_double(value, &number) ? log_time_from_number(number) : 0;
}

int64_t log_time_from_json(const cJSON *value) {
    if (!value)
        return 0;
    if (cJSON_IsString(value))
        return log_time_from_text(bytes_of(value->valuestring));
    return log_time_from_number(value->valuedouble);
}
