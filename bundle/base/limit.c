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
    size_t max;          /* the highest value that the call stack, a library or a 32-bit id allows */
    const char *warning; /* for limit_take_warning */
} limits[LIMIT_COUNT] = {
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

static atomic_bool truncated[LIMIT_COUNT];

size_t limit_value(enum limit limit) {
    return limits[limit].value;
}

static struct units_text format_value(const struct limit_info *info, size_t value) {
    if (info->unit == SIZE)
        return units_size((double)value);
    return units_number((double)value);
}

static struct error *set_value(struct limit_info *info, struct bytes text) {
    int64_t value = 0;
    if (info->unit == SIZE) {
        if (!units_parse_size(text, &value) || value < 1)
            return error_new("%s takes a size such as 512MiB, not \"%.*s\"", info->name, BYTES_ARG(text));
    } else if (!bytes_to_int(text, &value) || value < 1) {
        return error_new("%s takes a whole number of 1 or more, not \"%.*s\"", info->name, BYTES_ARG(text));
    }
    if ((uint64_t)value > info->max)
        return error_new("%s can be %s at most", info->name, format_value(info, info->max).text);
    info->value = (size_t)value;
    return NULL;
}

struct error *limit_set(const char *assignment) {
    struct bytes value = bytes_of(assignment);
    AUTO_FREE char *name = bytes_dup(bytes_cut(&value, '='));
    AUTO_BUFFER names = {0};
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        if (strcmp(limits[i].name, name) == 0)
            return set_value(&limits[i], value);
        buffer_add_separator(&names, ", ");
        buffer_add_text(&names, limits[i].name);
    }
    return error_new("there is no limit called \"%s\"; give NAME=VALUE, with one of %s", name, buffer_text(&names));
}

struct error *limit_error(enum limit limit, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    const struct limit_info *info = &limits[limit];
    struct units_text value = format_value(info, info->value);
    if (info->value == info->max)
        return error_new("%s (the limit is %s, the highest that --max %s allows)", message, value.text, info->name);
    const char *placeholder = info->unit == SIZE ? "SIZE" : "N";
    return error_new("%s (the limit is %s; --max %s=%s raises it)", message, value.text, info->name, placeholder);
}

void limit_note_truncation(enum limit limit) {
    truncated[limit] = true;
}

struct error *limit_take_warning(enum limit limit) {
    if (!atomic_exchange(&truncated[limit], false))
        return NULL;
    if (!limits[limit].warning)
        return limit_error(limit, "something was left out");
    return limit_error(limit, "%s", limits[limit].warning);
}

bool limit_has_room(enum limit limit, size_t count) {
    if (count < limits[limit].value)
        return true;
    limit_note_truncation(limit);
    return false;
}
