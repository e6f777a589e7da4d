#include "base/timestamp.h"

#include <stdio.h>
#include <time.h>

#include "base/ascii.h"

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t timestamp_now(void) {
    return read_clock(CLOCK_REALTIME);
}

int64_t timestamp_monotonic(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static bool starts_with_digit(struct bytes text) {
    return ascii_is_digit(ascii_at(text, 0));
}

/* Consumes exactly `digits` digits, and checks their range. */
static bool take_number(struct bytes *rest, size_t digits, int min, int max, int *number) {
    if (rest->length < digits)
        return false;
    int value = 0;
    for (size_t i = 0; i < digits; i++) {
        if (!ascii_is_digit(rest->data[i]))
            return false;
        value = 10 * value + (rest->data[i] - '0');
    }
    *rest = bytes_skip(*rest, digits);
    *number = value;
    return value >= min && value <= max;
}

static bool take_one_of(struct bytes *rest, const char *choices) {
    while (*choices && ascii_at(*rest, 0) != *choices)
        choices++;
    if (!*choices)
        return false;
    *rest = bytes_skip(*rest, 1);
    return true;
}

static int days_in_month(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month == 2 && is_leap_year)
        return 29;
    return days[month - 1];
}

static bool take_date(struct bytes *rest, struct tm *date) {
    enum { MAX_YEAR = 2261 }; /* nanoseconds overflow an int64_t in 2262 */
    int year = 0;
    int month = 0;
    if (!take_number(rest, 4, 1970, MAX_YEAR, &year))
        return false;
    if (!take_one_of(rest, "-/"))
        return false;
    if (!take_number(rest, 2, 1, 12, &month))
        return false;
    if (!take_one_of(rest, "-/"))
        return false;
    date->tm_year = year - 1900;
    date->tm_mon = month - 1;
    return take_number(rest, 2, 1, days_in_month(year, month), &date->tm_mday);
}

static bool take_clock(struct bytes *rest, struct tm *date) {
    if (!take_number(rest, 2, 0, 23, &date->tm_hour))
        return false;
    take_one_of(rest, ":-_");
    if (!take_number(rest, 2, 0, 59, &date->tm_min))
        return false;
    take_one_of(rest, ":-_");
    return take_number(rest, 2, 0, 60, &date->tm_sec);
}

/* Consumes an optional fraction of a second, and returns it in nanoseconds. */
static int64_t take_fraction(struct bytes *rest) {
    struct bytes digits = *rest;
    if (!take_one_of(&digits, ".,") || !starts_with_digit(digits))
        return 0;
    int64_t fraction = 0;
    for (int64_t place_value = SECOND / 10; starts_with_digit(digits); place_value /= 10) {
        fraction += (digits.data[0] - '0') * place_value;
        digits = bytes_skip(digits, 1);
    }
    *rest = digits;
    return fraction;
}

/* Consumes an optional time zone, and returns its offset from UTC. */
static int64_t take_zone(struct bytes *rest) {
    enum { MAX_ZONE_NAME_LENGTH = 5 };
    if (take_one_of(rest, "Zz"))
        return 0;
    if (bytes_consume(rest, " UTC"))
        return 0;
    struct bytes zone = *rest;
    bool is_go_format = bytes_consume(&zone, " ");
    bool is_negative = bytes_starts_with(zone, "-");
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(&zone, "+-"))
        return 0;
    if (!take_number(&zone, 2, 0, 14, &hours))
        return 0;
    take_one_of(&zone, ":");
    if (!take_number(&zone, 2, 0, 59, &minutes) || starts_with_digit(zone))
        return 0;
    *rest = zone;

    /* Go's format ends with the zone's name. In a log line that word may be the level, but then more text follows. */
    struct bytes name = bytes_word(&zone);
    if (is_go_format && zone.length == 0 && name.length <= MAX_ZONE_NAME_LENGTH)
        *rest = zone;
    int64_t offset = hours * HOUR + minutes * MINUTE;
    return is_negative ? -offset : offset;
}

/* Equivalent to timegm, which takes as long as parsing the rest of a log line. This is the days-from-civil algorithm:
 * years start in March, so that the leap day comes last and month lengths follow a linear formula. */
static int64_t seconds_since_1970(const struct tm *date) {
    enum { DAYS_BEFORE_1970 = 719468 };
    int64_t year = date->tm_year + 1900;
    if (date->tm_mon < 2)
        year--;
    int months_since_march = (date->tm_mon + 10) % 12;
    int64_t day_of_year = (153 * months_since_march + 2) / 5 + date->tm_mday - 1;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - DAYS_BEFORE_1970;
    return ((days * 24 + date->tm_hour) * 60 + date->tm_min) * 60 + date->tm_sec;
}

bool timestamp_consume(struct bytes *rest, int64_t *time) {
    struct bytes text = *rest;
    struct tm date = {0};
    if (!take_date(&text, &date))
        return false;
    if (!take_one_of(&text, "Tt -_"))
        return false;
    if (!take_clock(&text, &date))
        return false;
    int64_t fraction = take_fraction(&text);
    *time = seconds_since_1970(&date) * SECOND + fraction - take_zone(&text);
    *rest = text;
    return true;
}

bool timestamp_parse(struct bytes text, int64_t *time) {
    return timestamp_consume(&text, time) && text.length == 0;
}

struct timestamp_text timestamp_format(int64_t time, enum timestamp_style style) {
    struct timestamp_text out = {{0}};
    time_t seconds = (time_t)(time / SECOND);
    int64_t fraction = time % SECOND;
    if (fraction < 0) {
        seconds--;
        fraction += SECOND;
    }
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    switch (style) {
    case TIMESTAMP_RFC3339:
        strftime(out.text, sizeof out.text, "%FT%TZ", &date);
        break;
    case TIMESTAMP_MILLISECONDS: {
        size_t length = strftime(out.text, sizeof out.text, "%FT%T", &date);
        snprintf(out.text + length, sizeof out.text - length, ".%03dZ", (int)(fraction / MILLISECOND));
        break;
    }
    case TIMESTAMP_FOLDER:
        strftime(out.text, sizeof out.text, "%FT%H-%M-%SZ", &date);
        break;
    case TIMESTAMP_MINUTE:
        strftime(out.text, sizeof out.text, "%F %H:%M UTC", &date);
        break;
    case TIMESTAMP_CLOCK:
        strftime(out.text, sizeof out.text, "%T", &date);
        break;
    }
    return out;
}
