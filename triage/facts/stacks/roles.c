#include "facts/stacks/roles.h"

#include <stdio.h>

#include "base/buffer.h"
#include "parse/regex.h"

static const char *const role_names[] = {"runtime",    "library", "framework", "application", "entry",     "serving",
                                         "middleware", "handler", "gc",        "echo",        "collector", "long_poll",
                                         "cleanup",    "test",    "network",   "interpreter", NULL};
static const char *const class_names[] = {"busy", "pause", "rest",      "peer",       "call", "send",
                                          "pool", "lock",  "read-lock", "write-lock", NULL};
static const char *const language_names[] = {"go", "native", "dotnet", "java", "python", "node", NULL};

/* The patterns that one file gives for one name. */
struct pattern_list {
    const struct yaml_node *list;
    enum language language; /* LANGUAGE_COUNT: any */
    struct pattern_list *older;
};

struct compiled_patterns {
    struct regex *include, *exclude; /* either may be NULL */
    bool done;
};

/* A role, wait, kind of work or handle, with its patterns from all files. For each language they are joined into one
 * regular expression. */
struct frame_matcher {
    struct wait_reason meaning;
    struct pattern_list *patterns;
    struct compiled_patterns compiled[LANGUAGE_COUNT];
    bool has_user_patterns;
    struct frame_matcher *next;
};

enum matcher_list { LIST_WAITS, LIST_WORK, LIST_KEPT, LIST_OPENED, LIST_COUNT };

struct roles {
    struct arena *arena;
    struct frame_matcher *roles;             /* by role */
    struct frame_matcher *lists[LIST_COUNT]; /* newest first, so that a user's file takes precedence */
    const struct wait_reason *waits_by_kind[WAIT_KIND_COUNT];
};

/* The file that is being added. */
struct roles_file {
    struct roles *roles;
    enum language language;
    bool built_in;
};

struct roles *roles_new(struct arena *arena) {
    struct roles *roles = arena_one(arena, struct roles);
    roles->arena = arena;
    roles->roles = arena_array(arena, struct frame_matcher, ROLE_COUNT);
    return roles;
}

/* Returns the index of `name`, or that of the terminating NULL. */
static size_t position_of(const char *const *names, const char *name) {
    size_t position = 0;
    while (names[position] && strcmp(names[position], name) != 0)
        position++;
    return position;
}

static struct error *add_patterns(const struct roles_file *file, struct frame_matcher *matcher,
                                  const struct yaml_node *list) {
    for (size_t i = 0; i < yaml_count(list); i++)
        if (yaml_item(list, i)->type != YAML_SCALAR)
            return yaml_expect(yaml_item(list, i), YAML_SCALAR);
    struct pattern_list *patterns = arena_one(file->roles->arena, struct pattern_list);
    *patterns = (struct pattern_list){list, file->language, matcher->patterns};
    matcher->patterns = patterns;
    if (!file->built_in)
        matcher->has_user_patterns = true;
    return NULL;
}

static struct frame_matcher *find_or_add(struct roles *roles, enum matcher_list list, const char *name) {
    struct frame_matcher *first = roles->lists[list];
    for (struct frame_matcher *matcher = first; matcher; matcher = matcher->next)
        if (strcmp(matcher->meaning.name, name) == 0)
            return matcher;
    struct frame_matcher *matcher = arena_one(roles->arena, struct frame_matcher);
    matcher->meaning = (struct wait_reason){.name = name, .id = first ? first->meaning.id + 1 : 1};
    matcher->next = first;
    roles->lists[list] = matcher;
    return matcher;
}

static struct error *add_role(const struct roles_file *file, const char *name, const struct yaml_node *list) {
    return add_patterns(file, &file->roles->roles[position_of(role_names, name)], list);
}

static struct error *add_wait(const struct roles_file *file, const char *name, const struct yaml_node *wait) {
    struct error *err = yaml_check_keys(wait, (const char *const[]){"class", "kind", "frames", NULL});
    if (err)
        return err;
    struct frame_matcher *matcher = find_or_add(file->roles, LIST_WAITS, name);
    const struct yaml_node *class = yaml_get(wait, "class");
    if (class) {
        size_t position = position_of(class_names, class->text);
        if (!class_names[position])
            return yaml_error(
                class, "the classes are busy, pause, rest, peer, call, send, pool, lock, read-lock and write-lock");
        matcher->meaning.class = (enum wait_class)position;
    }
    const struct yaml_node *kind_name = yaml_get(wait, "kind");
    if (kind_name) {
        enum wait_kind kind = WAIT_KIND_OTHER;
        if (!wait_marker_parse_kind(bytes_of(kind_name->text), &kind))
            return yaml_error(kind_name, "the kinds are lock, condition, disk, network, sleep and other");
        file->roles->waits_by_kind[kind] = &matcher->meaning;
    }
    return add_patterns(file, matcher, yaml_get(wait, "frames"));
}

static struct error *add_work(const struct roles_file *file, const char *name, const struct yaml_node *list) {
    return add_patterns(file, find_or_add(file->roles, LIST_WORK, name), list);
}

static struct error *add_handle(const struct roles_file *file, const char *name, const struct yaml_node *handle) {
    struct error *err = yaml_check_keys(handle, (const char *const[]){"kept_by", "opened_by", NULL});
    if (!err)
        err = add_patterns(file, find_or_add(file->roles, LIST_KEPT, name), yaml_get(handle, "kept_by"));
    if (!err)
        err = add_patterns(file, find_or_add(file->roles, LIST_OPENED, name), yaml_get(handle, "opened_by"));
    return err;
}

typedef struct error *entry_adder(const struct roles_file *file, const char *name, const struct yaml_node *value);

/* Adds the entries in reverse, so that a file's first name is tried first. `map` may be NULL. */
static struct error *add_entries(const struct roles_file *file, const struct yaml_node *map, entry_adder *add) {
    if (!map)
        return NULL;
    struct error *err = yaml_expect(map, YAML_MAP);
    for (size_t i = map->count; !err && i-- > 0;)
        err = add(file, map->keys[i]->text, map->items[i]);
    return err;
}

struct error *roles_add(struct roles *roles, const struct yaml_node *frames, bool built_in) {
    struct error *err =
        yaml_check_keys(frames, (const char *const[]){"language", "roles", "waits", "work", "handles", NULL});
    if (err)
        return err;
    struct roles_file file = {roles, LANGUAGE_COUNT, built_in};
    const struct yaml_node *language = yaml_get(frames, "language");
    if (language) {
        file.language = (enum language)position_of(language_names, language->text);
        if (file.language == LANGUAGE_COUNT)
            return yaml_error(language, "the languages are go, native, dotnet, java, python and node");
    }
    const struct yaml_node *by_role = yaml_get(frames, "roles");
    if (by_role)
        err = yaml_check_keys(by_role, role_names);
    if (!err)
        err = add_entries(&file, by_role, add_role);
    if (!err)
        err = add_entries(&file, yaml_get(frames, "waits"), add_wait);
    if (!err)
        err = add_entries(&file, yaml_get(frames, "work"), add_work);
    if (!err)
        err = add_entries(&file, yaml_get(frames, "handles"), add_handle);
    return err;
}

/* Blames the joined expression's error, which it frees, on the single pattern that causes it. */
static struct error *find_invalid_pattern(const struct frame_matcher *matcher, struct error *joined_error) {
    AUTO(error) joined = joined_error;
    const struct yaml_node *pattern = NULL;
    for (const struct pattern_list *patterns = matcher->patterns; patterns; patterns = patterns->older) {
        for (size_t i = 0; i < yaml_count(patterns->list); i++) {
            AUTO(regex) regex = NULL;
            pattern = yaml_item(patterns->list, i);
            const char *text = pattern->text;
            if (text[0] == '!')
                text++;
            AUTO(error) err = regex_compile(text, &regex);
            if (err)
                return yaml_error(pattern, "%s", error_message(err));
        }
    }
    if (!pattern)
        return TAKE(joined);
    return yaml_error(pattern, "%s", error_message(joined));
}

static struct error *compile(struct arena *arena, struct frame_matcher *matcher, enum language language) {
    AUTO_BUFFER include = {0};
    AUTO_BUFFER exclude = {0};
    for (const struct pattern_list *patterns = matcher->patterns; patterns; patterns = patterns->older) {
        if (patterns->language != language && patterns->language != LANGUAGE_COUNT)
            continue;
        for (size_t i = 0; i < yaml_count(patterns->list); i++) {
            struct bytes pattern = bytes_of(yaml_item(patterns->list, i)->text);
            struct buffer *side = bytes_consume(&pattern, "!") ? &exclude : &include;
            if (side->length)
                buffer_add_byte(side, '|');
            buffer_printf(side, "(?:%s)", pattern.data);
        }
    }
    struct compiled_patterns *compiled = &matcher->compiled[language];
    compiled->done = true;
    struct error *err = NULL;
    if (include.length)
        err = regex_compile_in(arena, include.data, &compiled->include);
    if (!err && exclude.length)
        err = regex_compile_in(arena, exclude.data, &compiled->exclude);
    return err ? find_invalid_pattern(matcher, err) : NULL;
}

static struct error *compile_user_patterns(struct arena *arena, struct frame_matcher *matcher) {
    if (!matcher->has_user_patterns)
        return NULL;
    struct error *err = NULL;
    for (enum language language = 0; !err && language < LANGUAGE_COUNT; language++)
        err = compile(arena, matcher, language);
    return err;
}

struct error *roles_finish(struct roles *roles) {
    struct error *err = NULL;
    for (size_t role = 0; !err && role < ROLE_COUNT; role++)
        err = compile_user_patterns(roles->arena, &roles->roles[role]);
    for (enum matcher_list list = 0; list < LIST_COUNT; list++)
        for (struct frame_matcher *matcher = roles->lists[list]; !err && matcher; matcher = matcher->next)
            err = compile_user_patterns(roles->arena, matcher);
    return err;
}

static bool matches(const struct roles *roles, struct frame_matcher *matcher, enum language language,
                    struct bytes function) {
    const struct compiled_patterns *compiled = &matcher->compiled[language];
    if (!compiled->done) {
        AUTO(error) err = compile(roles->arena, matcher, language);
        if (err) {
            fprintf(stderr, "%s\n", error_message(err)); /* a mistake in a built-in pattern */
            abort();
        }
    }
    return compiled->include && regex_matches(compiled->include, function) &&
           !(compiled->exclude && regex_matches(compiled->exclude, function));
}

unsigned roles_of(const struct roles *roles, enum language language, struct bytes function) {
    unsigned bits = 0;
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        if (matches(roles, &roles->roles[role], language, function))
            bits |= 1U << role;
    return bits;
}

static const struct wait_reason *first_match(const struct roles *roles, enum matcher_list list, enum language language,
                                             struct bytes function) {
    for (struct frame_matcher *matcher = roles->lists[list]; matcher; matcher = matcher->next)
        if (matches(roles, matcher, language, function))
            return &matcher->meaning;
    return NULL;
}

static const char *name_of(const struct wait_reason *meaning) {
    return meaning ? meaning->name : NULL;
}

const struct wait_reason *roles_wait(const struct roles *roles, enum language language, struct bytes function) {
    return first_match(roles, LIST_WAITS, language, function);
}

const struct wait_reason *roles_wait_of_kind(const struct roles *roles, enum wait_kind kind) {
    return roles->waits_by_kind[kind];
}

const char *roles_work(const struct roles *roles, enum language language, struct bytes function) {
    return name_of(first_match(roles, LIST_WORK, language, function));
}

const char *roles_handle_kept(const struct roles *roles, enum language language, struct bytes function) {
    return name_of(first_match(roles, LIST_KEPT, language, function));
}

const char *roles_handle_opened(const struct roles *roles, enum language language, struct bytes function) {
    return name_of(first_match(roles, LIST_OPENED, language, function));
}
