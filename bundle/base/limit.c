#include "base/limit.h"

#include <stdatomic.h>

#include "base/text.h"
#include "base/units.h"

#define MIB(count) ((size_t)(count) << 20)
#define GIB(count) ((size_t)(count) << 30)

enum limit_unit { COUNT, SIZE };

/* clang-format off */
static struct limit_info {
    const char *name;
    enum limit_unit unit;
    size_t value;
    size_t highest;  /* what the call stack, a library or a 32-bit id can bear */
    const char *cut; /* what to say once limit_note_truncation was called */
} rows[LIMIT_COUNT] = {
    [LIMIT_MEMORY] =           {"memory",           SIZE,  GIB(4),   GIB(4096),    NULL},
    [LIMIT_INPUT_SIZE] =       {"input-size",       SIZE,  GIB(64),  GIB(1 << 20), NULL},
    [LIMIT_RATIO] =            {"ratio",            COUNT, 1000,     1000000000,   NULL},
    [LIMIT_FILES] =            {"files",            COUNT, 200000,   1000000000,   NULL},
    [LIMIT_NESTING] =          {"nesting",          COUNT, 8,        100,          NULL},
    [LIMIT_PATH_SIZE] =        {"path-size",        COUNT, 1024,     65536,        NULL},
    [LIMIT_FOLDER_DEPTH] =     {"folder-depth",     COUNT, 64,       500,          NULL},
    [LIMIT_PIPE_SIZE] =        {"pipe-size",        SIZE,  GIB(1),   GIB(4096),    NULL},
    [LIMIT_LINE_SIZE] =        {"line-size",        SIZE,  MIB(1),   MIB(64),      "long lines were cut short"},
    [LIMIT_PROFILE_SIZE] =     {"profile-size",     SIZE,  GIB(1),   GIB(64),      NULL},
    [LIMIT_PROFILE_GROWTH] =   {"profile-growth",   COUNT, 64,       1000000,      NULL},
    [LIMIT_STACK_DEPTH] =      {"stack-depth",      COUNT, 65536,    10000000,     "deep stacks were cut short"},
    [LIMIT_DUMPS] =            {"dumps",            COUNT, 10000,    1000000000,   NULL},
    [LIMIT_EVENTS] =           {"crashes",          COUNT, 1000,     1000000,
                                   "a file has too many different crashes, and the later ones were left out"},
    [LIMIT_SERIES] =           {"series",           COUNT, 1000000,  1000000000,   NULL},
    [LIMIT_TRACE_GOROUTINES] = {"trace-goroutines", COUNT, 2000000,  1000000000,   NULL},
    [LIMIT_TRACE_STACKS] =     {"trace-stacks",     SIZE,  MIB(256), GIB(64),      NULL},
    [LIMIT_NETTRACE_SIZE] =    {"nettrace-size",    SIZE,  GIB(1),   GIB(64),      NULL},
    [LIMIT_NETTRACE_SECONDS] = {"nettrace-seconds", COUNT, 86400,    3000000,
                                   "the late events of a .NET trace were left out"},
    [LIMIT_JSON_SIZE] =        {"json-size",        SIZE,  MIB(64),  GIB(1),       NULL},
    [LIMIT_JSON_DEPTH] =       {"json-depth",       COUNT, 500,      990,          NULL},
    [LIMIT_YAML_SIZE] =        {"yaml-size",        SIZE,  MIB(4),   GIB(1),       NULL},
    [LIMIT_YAML_DEPTH] =       {"yaml-depth",       COUNT, 64,       1000,         NULL},
    [LIMIT_YAML_VALUES] =      {"yaml-values",      COUNT, 1000000,  1000000000,   NULL},
    [LIMIT_REGEX_STEPS] =      {"regex-steps",      COUNT, 1000000,  1000000000,
                                   "a regular expression took too many steps, and that counted as no match"},
    [LIMIT_REDACTED_SIZE] =    {"redacted-size",    SIZE,  GIB(16),  GIB(1 << 20), NULL},
};
/* clang-format on */

static atomic_bool cuts[LIMIT_COUNT];

size_t limit_value(enum limit limit) {
    return rows[limit].value;
}

static struct units_text amount(const struct limit_info *row, size_t value) {
    return row->unit == SIZE ? units_size((double)value) : units_number((double)value);
}

static struct error *set_row(struct limit_info *row, struct bytes text) {
    int64_t value = 0;
    if (!(row->unit == SIZE ? units_parse_size : bytes_to_int)(text, &value) || value < 1)
        return error_new("%s takes %s, not \"%.*s\"", row->name,
                         row->unit == SIZE ? "a size such as 512MiB" : "a whole number of 1 or more", BYTES_ARG(text));
    if ((uint64_t)value > row->highest)
        return error_new("%s can be %s at most", row->name, amount(row, row->highest).text);
    row->value = (size_t)value;
    return NULL;
}

struct error *limit_set(const char *assignment) {
    struct bytes value = bytes_of(assignment);
    AUTO_FREE char *name = bytes_dup(bytes_cut(&value, '='));
    AUTO_BUFFER names = {0};
    for (struct limit_info *row = rows; row < rows + LIMIT_COUNT; row++) {
        if (strcmp(row->name, name) == 0)
            return set_row(row, value);
        buffer_printf(&names, "%s%s", names.length ? ", " : "", row->name);
    }
    return error_new("there is no limit called \"%s\"; give NAME=VALUE, with one of %s", name, buffer_text(&names));
}

struct error *limit_error(enum limit limit, const char *format, ...) {
    AUTO_FREE char *what = FORMAT_VARARGS(format);
    const struct limit_info *row = &rows[limit];
    if (row->value == row->highest)
        return error_new("%s (the limit is %s, the highest that --max %s allows)", what, amount(row, row->value).text,
                         row->name);
    return error_new("%s (the limit is %s; --max %s=%s raises it)", what, amount(row, row->value).text, row->name,
                     row->unit == SIZE ? "SIZE" : "N");
}

void limit_note_truncation(enum limit limit) {
    cuts[limit] = true;
}

struct error *limit_take_warning(enum limit limit) {
    if (!atomic_exchange(&cuts[limit], false))
        return NULL;
    return limit_error(limit, "%s", rows[limit].cut ? rows[limit].cut : "something was left out");
}

bool limit_has_room(enum limit limit, size_t count) {
    if (count >= rows[limit].value)
        limit_note_truncation(limit);
    return count < rows[limit].value;
}
