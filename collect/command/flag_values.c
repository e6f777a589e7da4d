#include "command/flag_values.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/units.h"
#include "connect/credentials.h"
#include "io/encoding.h"

struct error *flag_values_text(struct arena *arena, char *text, void *field) {
    *(const char **)field = arena_copy(arena, bytes_of(text));
    return *text ? NULL : error_new("its value is empty");
}

struct error *flag_values_words(struct arena *arena, char *text, void *field) {
    const char *word = NULL;
    struct error *err = flag_values_text(arena, text, &word);
    string_list_add(arena, field, word);
    return err;
}

struct error *flag_values_duration(struct arena *arena, char *text, void *field) {
    (void)arena;
    int64_t *duration = field;
    if (!units_parse_duration(bytes_of(text), duration) || *duration <= 0)
        return error_new("\"%s\" is no length of time; write it as 30s, 2m or 1h30m", text);
    return *duration > 3650 * 24 * HOUR ? error_new("%s is too long", text) : NULL;
}

struct error *flag_values_count(struct arena *arena, char *text, void *field) {
    (void)arena;
    int64_t *count = field;
    return bytes_to_int(bytes_of(text), count) && *count >= 0 ? NULL : error_new("\"%s\" is not a whole number", text);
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
    return *value || credentials_is_boolean(text, false) ? NULL : error_new("it is either true or false");
}

struct error *flag_values_opposite(struct arena *arena, char *text, void *field) {
    struct error *err = flag_values_switch(arena, text, field);
    *(bool *)field = !*(bool *)field;
    return err;
}

struct error *flag_values_mark(struct arena *arena, char *text, void *field) {
    bool marked = false;
    struct error *err = flag_values_switch(arena, text, &marked);
    *(const char **)field = marked ? "" : NULL;
    return err;
}

struct error *flag_values_captures(struct arena *arena, char *text, void *field) {
    (void)arena;
    return *text ? capture_choose(field, text) : error_new("its value is empty");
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

/* What names no file is not repeated: it may be the secret itself. */
static struct error *check_secret_path(const char *text) {
    return access(text, F_OK) == 0 ? NULL
                                   : error_new("%s; it takes a file's name, not what the file holds", strerror(errno));
}

struct error *flag_values_secret_file(struct arena *arena, char *text, void *field) {
    struct error *err = check_secret_path(text);
    err = err ? err : credentials_read_file(arena, text, field);
    return err || *(const char **)field ? err : error_new("%s is empty", text);
}

struct error *flag_values_secret(struct arena *arena, char *text, void *field) {
    *(const char **)field = arena_copy(arena, bytes_of(text));
    memset(text, '*', strlen(text));
    return credentials_check(arena, field);
}

struct error *flag_values_hidden(struct arena *arena, char *text, void *field) {
    struct error *err = flag_values_secret(arena, text, field);
    return err || *(const char **)field ? err : error_new("its value is empty");
}

/* No error repeats a line, which may be a secret without its name. */
static struct error *add_headers(struct arena *arena, struct bytes text, struct string_list *headers) {
    AUTO(regex) shape =
        regex_must_compile("^[\\w!#$%&'*+.^`|~-]+:[ \\t]*[^\\x00-\\x20\\x7f][^\\x00-\\x08\\x0a-\\x1f\\x7f]*$");
    size_t before = headers->count;
    struct error *err = NULL;
    while (text.length && !err) {
        struct bytes line = bytes_trim(bytes_cut(&text, '\n'));
        if (line.length && !regex_matches(shape, line))
            return error_new("write each header on a line of its own, as Name: value");
        err = line.length ? flag_values_words(arena, arena_copy(arena, line), headers) : NULL;
    }
    return err || headers->count > before ? err : error_new("it has no header");
}

struct error *flag_values_header(struct arena *arena, char *text, void *field) {
    struct error *err = add_headers(arena, bytes_of(text), field);
    memset(text, '*', strlen(text));
    return err;
}

struct error *flag_values_header_file(struct arena *arena, char *text, void *field) {
    enum { LONGEST = 64 << 10 };
    AUTO(stream) in = NULL;
    struct error *err = check_secret_path(text);
    if (err || (err = stream_open(text, &in)))
        return err;
    AUTO(stream) decoded = encoding_decode(in);
    struct bytes lines = {0};
    err = stream_read_all(decoded ? decoded : in, LONGEST, &lines);
    return error_wrap(err ? err : add_headers(arena, lines, field), "%s", text);
}

/* The login before the host, and the query. */
static void wipe_url(char *url) {
    char *scheme_end = strstr(url, "://");
    char *start = scheme_end ? scheme_end + strlen("://") : url;
    char *query = strchr(start, '?');
    char *at = memrchr(start, '@', strcspn(start, "/"));
    if (query)
        memset(query + 1, '*', strlen(query + 1));
    if (at)
        memset(start, '*', (size_t)(at - start));
}

struct error *flag_values_url(struct arena *arena, char *text, void *field) {
    struct error *err = flag_values_text(arena, text, field);
    wipe_url(text);
    return err;
}

struct error *flag_values_target(struct arena *arena, char *text, void *field) {
    struct error *err = *text ? flag_values_words(arena, text, field) : error_new("a target is empty");
    wipe_url(text);
    return err;
}
