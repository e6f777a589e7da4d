#include "command/flag_values.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/units.h"
#include "connect/credentials.h"
#include "io/encoding.h"

#define MAX_DURATION (3650 * 24 * HOUR)
enum { MAX_HEADER_FILE_BYTES = 64 << 10 };

static struct error *empty_value_error(void) {
    return error_new("its value is empty");
}

struct error *flag_values_text(struct arena *arena, char *text, void *field) {
    if (!*text)
        return empty_value_error();
    *(const char **)field = arena_copy(arena, bytes_of(text));
    return NULL;
}

struct error *flag_values_words(struct arena *arena, char *text, void *field) {
    const char *word = NULL;
    struct error *err = flag_values_text(arena, text, &word);
    if (!err)
        string_list_add(arena, field, word);
    return err;
}

struct error *flag_values_duration(struct arena *arena, char *text, void *field) {
    (void)arena;
    int64_t *duration = field;
    if (!units_parse_duration(bytes_of(text), duration) || *duration <= 0)
        return error_new("\"%s\" is no length of time; write it as 30s, 2m or 1h30m", text);
    if (*duration > MAX_DURATION)
        return error_new("%s is too long", text);
    return NULL;
}

struct error *flag_values_count(struct arena *arena, char *text, void *field) {
    (void)arena;
    int64_t *count = field;
    if (!bytes_to_int(bytes_of(text), count) || *count < 0)
        return error_new("\"%s\" is not a whole number", text);
    return NULL;
}

struct error *flag_values_size(struct arena *arena, char *text, void *field) {
    (void)arena;
    int64_t *size = field;
    if (units_parse_size(bytes_of(text), size) && *size > 0)
        return NULL;
    return error_new("\"%s\" is no size; write it as 500KB, 25MB or 2GiB", text);
}

struct error *flag_values_switch(struct arena *arena, char *text, void *field) {
    (void)arena;
    bool *value = field;
    *value = !text || credentials_is_boolean(text, true);
    if (!*value && !credentials_is_boolean(text, false))
        return error_new("it is either true or false");
    return NULL;
}

struct error *flag_values_negated(struct arena *arena, char *text, void *field) {
    bool value = false;
    struct error *err = flag_values_switch(arena, text, &value);
    *(bool *)field = !value;
    return err;
}

struct error *flag_values_presence(struct arena *arena, char *text, void *field) {
    bool is_set = false;
    struct error *err = flag_values_switch(arena, text, &is_set);
    *(const char **)field = is_set ? "" : NULL;
    return err;
}

struct error *flag_values_captures(struct arena *arena, char *text, void *field) {
    (void)arena;
    if (!*text)
        return empty_value_error();
    return capture_choose(field, text);
}

struct error *flag_values_log_level(struct arena *arena, char *text, void *field) {
    (void)arena;
    static const char *const levels[] = {"trace", "debug", "info", "warn", "error"};
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcasecmp(text, levels[i]) == 0) {
            *(const char **)field = levels[i];
            return NULL;
        }
    }
    return error_new("the levels are trace, debug, info, warn and error");
}

/* The error does not repeat the text, which may be the secret itself. */
static struct error *check_secret_path(const char *text) {
    if (access(text, F_OK) != 0)
        return error_new("%s; it takes a file's name, not what the file holds", strerror(errno));
    return NULL;
}

struct error *flag_values_secret_file(struct arena *arena, char *text, void *field) {
    const char **secret = field;
    struct error *err = check_secret_path(text);
    if (!err)
        err = credentials_read_file(arena, text, secret);
    if (!err && !*secret)
        return error_new("%s is empty", text);
    return err;
}

struct error *flag_values_secret(struct arena *arena, char *text, void *field) {
    *(const char **)field = arena_copy(arena, bytes_of(text));
    memset(text, '*', strlen(text));
    return credentials_check(arena, field);
}

struct error *flag_values_required_secret(struct arena *arena, char *text, void *field) {
    struct error *err = flag_values_secret(arena, text, field);
    if (!err && !*(const char **)field)
        return empty_value_error();
    return err;
}

/* The errors do not repeat a line, which may be a secret without its header name. */
static struct error *add_headers(struct arena *arena, struct bytes text, struct string_list *headers) {
    AUTO(regex) header_syntax =
        regex_must_compile("^[\\w!#$%&'*+.^`|~-]+:[ \\t]*[^\\x00-\\x20\\x7f][^\\x00-\\x08\\x0a-\\x1f\\x7f]*$");
    size_t before = headers->count;
    while (text.length) {
        struct bytes line = bytes_trim(bytes_cut(&text, '\n'));
        if (!line.length)
            continue;
        if (!regex_matches(header_syntax, line))
            return error_new("write each header on a line of its own, as Name: value");
        string_list_add(arena, headers, arena_copy(arena, line));
    }
    if (headers->count == before)
        return error_new("it has no header");
    return NULL;
}

struct error *flag_values_header(struct arena *arena, char *text, void *field) {
    struct error *err = add_headers(arena, bytes_of(text), field);
    memset(text, '*', strlen(text));
    return err;
}

struct error *flag_values_header_file(struct arena *arena, char *text, void *field) {
    AUTO(stream) in = NULL;
    struct error *err = check_secret_path(text);
    if (!err)
        err = stream_open(text, &in);
    if (err)
        return err;
    AUTO(stream) decoded = encoding_decode(in);
    struct bytes lines = {0};
    err = stream_read_all(decoded ? decoded : in, MAX_HEADER_FILE_BYTES, &lines);
    if (!err)
        err = add_headers(arena, lines, field);
    return error_wrap(err, "%s", text);
}

/* Overwrites the login before the host, and the query. */
static void wipe_url(char *url) {
    char *scheme_end = strstr(url, "://");
    char *start = scheme_end ? scheme_end + strlen("://") : url;
    char *query = strchr(start, '?');
    char *at_sign = memrchr(start, '@', strcspn(start, "/"));
    if (query)
        memset(query + 1, '*', strlen(query + 1));
    if (at_sign)
        memset(start, '*', (size_t)(at_sign - start));
}

struct error *flag_values_url(struct arena *arena, char *text, void *field) {
    struct error *err = flag_values_text(arena, text, field);
    wipe_url(text);
    return err;
}

struct error *flag_values_target(struct arena *arena, char *text, void *field) {
    if (!*text)
        return error_new("a target is empty");
    struct error *err = flag_values_words(arena, text, field);
    wipe_url(text);
    return err;
}
