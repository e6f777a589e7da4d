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
    return text.length && text.data[0] >= '0' && text.data[0] <= '9';
}

static bool take_number(struct bytes *rest, size_t digits, int least, int most, int *number) {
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
    return value >= least && value <= most;
}

static bool take_one_of(struct bytes *rest, const char *choices) {
    while (*choices && ascii_at(*rest, 0) != *choices)
        choices++;
    if (!*choices)
        return false;
    *rest = bytes_skip(*rest, 1);
    return true;
}

static int days_in(int year, int month) {
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static bool take_date(struct bytes *rest, struct tm *date) {
    /* Nanoseconds in 64 bits reach into 2262. */
    bool whole = take_number(rest, 4, 1970, 2261, &date->tm_year) && take_one_of(rest, "-/") &&
                 take_number(rest, 2, 1, 12, &date->tm_mon) && take_one_of(rest, "-/") &&
                 take_number(rest, 2, 1, 31, &date->tm_mday);
    whole = whole && date->tm_mday <= days_in(date->tm_year, date->tm_mon);
    date->tm_year -= 1900;
    date->tm_mon -= 1;
    return whole;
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

static int64_t take_fraction(struct bytes *rest) {
    struct bytes digits = *rest;
    if (!take_one_of(&digits, ".,") || !starts_with_digit(digits))
        return 0;
    int64_t fraction = 0;
    for (int64_t worth = SECOND / 10; starts_with_digit(digits); worth /= 10, digits = bytes_skip(digits, 1))
        fraction += (digits.data[0] - '0') * worth;
    *rest = digits;
    return fraction;
}

/* How far the zone is ahead of UTC. */
static int64_t take_zone(struct bytes *rest) {
    if (take_one_of(rest, "Zz") || bytes_consume(rest, " UTC"))
        return 0;
    struct bytes zone = *rest;
    bool spaced = bytes_consume(&zone, " ");
    int64_t sign = bytes_starts_with(zone, "-") ? -1 : 1;
    int hours = 0;
    int minutes = 0;
    if (!take_one_of(&zone, "+-") || !take_number(&zone, 2, 0, 14, &hours))
        return 0;
    take_one_of(&zone, ":");
    if (!take_number(&zone, 2, 0, 59, &minutes) || starts_with_digit(zone))
        return 0;
    /* Go ends its own form with the zone's name. A log's level stands there too, but is followed by more. */
    struct bytes after_name = zone;
    size_t name_length = bytes_word(&after_name).length;
    *rest = spaced && after_name.length == 0 && name_length <= 5 ? after_name : zone;
    return sign * (hours * HOUR + minutes * MINUTE);
}

/* timegm gives the same, in as much time as all the rest of a log line takes. Years count from March here, so that a
 * leap day comes last. */
static int64_t seconds_since_1970(const struct tm *date) {
    enum { DAYS_BEFORE_1970 = 719468 };
    int64_t year = date->tm_year + 1900 - (date->tm_mon < 2);
    int64_t day_of_year = (153 * ((date->tm_mon + 10) % 12) + 2) / 5 + date->tm_mday - 1;
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 + day_of_year - DAYS_BEFORE_1970;
    return ((days * 24 + date->tm_hour) * 60 + date->tm_min) * 60 + date->tm_sec;
}

bool timestamp_consume(struct bytes *rest, int64_t *time) {
    struct bytes text = *rest;
    struct tm date = {0};
    if (!take_date(&text, &date) || !take_one_of(&text, "Tt -_") || !take_clock(&text, &date))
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
    int64_t fraction = (time % SECOND + SECOND) % SECOND;
    time_t seconds = (time_t)(time / SECOND - (time % SECOND < 0));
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
