#include "facts/stacks/roles.h"

#include "base/buffer.h"
#include "base/regex.h"

static const char *const role_names[] = {"runtime",    "library", "framework", "application", "entry",     "serving",
                                         "middleware", "handler", "gc",        "echo",        "collector", NULL};
static const char *const class_names[] = {"busy", "pause",     "rest",       "peer", "pool",
                                          "lock", "read-lock", "write-lock", NULL};

struct patterns {
    const struct node *list;
    struct patterns *older;
};

/* A name with the patterns that all files give it, joined into one expression for each side. */
struct matcher {
    struct wait meaning;
    struct patterns *patterns;
    struct regex *include, *exclude;
    struct matcher *next;
};

struct roles {
    struct arena *arena;
    struct matcher roles[ROLE_COUNT];
    struct matcher *waits, *work; /* the latest name first, so that a team's file goes before ours */
};

struct roles *roles_new(struct arena *arena) {
    struct roles *roles = arena_one(arena, struct roles);
    roles->arena = arena;
    return roles;
}

static size_t position_of(const char *const *names, const char *name) {
    size_t position = 0;
    while (names[position] && strcmp(names[position], name) != 0)
        position++;
    return position;
}

static struct error *add_patterns(struct roles *roles, struct matcher *matcher, const struct node *list) {
    for (size_t i = 0; i < document_count(list); i++)
        if (document_item(list, i)->type != NODE_SCALAR)
            return document_expect(document_item(list, i), NODE_SCALAR);
    struct patterns *patterns = arena_one(roles->arena, struct patterns);
    *patterns = (struct patterns){list, matcher->patterns};
    matcher->patterns = patterns;
    return NULL;
}

static struct matcher *named(struct roles *roles, struct matcher **list, const char *name) {
    for (struct matcher *matcher = *list; matcher; matcher = matcher->next)
        if (strcmp(matcher->meaning.name, name) == 0)
            return matcher;
    struct matcher *matcher = arena_one(roles->arena, struct matcher);
    *matcher =
        (struct matcher){.meaning = {.name = name, .number = *list ? (*list)->meaning.number + 1 : 1}, .next = *list};
    return *list = matcher;
}

static struct error *add_wait(struct roles *roles, const char *name, const struct node *wait) {
    struct error *err = document_check_keys(wait, (const char *const[]){"class", "frames", NULL});
    if (err)
        return err;
    struct matcher *matcher = named(roles, &roles->waits, name);
    const struct node *class = document_get(wait, "class");
    if (class) {
        size_t position = position_of(class_names, class->text);
        if (!class_names[position])
            return document_error(class,
                                  "the classes are busy, pause, rest, peer, pool, lock, read-lock and write-lock");
        matcher->meaning.class = (enum wait_class)position;
    }
    return add_patterns(roles, matcher, document_get(wait, "frames"));
}

struct error *roles_add(struct roles *roles, const struct node *frames) {
    const struct node *by_role = document_get(frames, "roles");
    const struct node *waits = document_get(frames, "waits");
    const struct node *work = document_get(frames, "work");
    struct error *err = document_check_keys(frames, (const char *const[]){"roles", "waits", "work", NULL});
    if (err || (by_role && (err = document_check_keys(by_role, role_names))) ||
        (waits && (err = document_expect(waits, NODE_MAP))) || (work && (err = document_expect(work, NODE_MAP))))
        return err;
    for (size_t i = 0; !err && by_role && i < by_role->count; i++)
        err = add_patterns(roles, &roles->roles[position_of(role_names, by_role->keys[i]->text)], by_role->items[i]);
    for (size_t i = waits ? waits->count : 0; !err && i-- > 0;)
        err = add_wait(roles, waits->keys[i]->text, waits->items[i]);
    for (size_t i = work ? work->count : 0; !err && i-- > 0;)
        err = add_patterns(roles, named(roles, &roles->work, work->keys[i]->text), work->items[i]);
    return err;
}

static struct error *find_faulty_pattern(const struct matcher *matcher, struct error *of_all) {
    AUTO(error) joined = of_all;
    const struct node *pattern = NULL;
    for (const struct patterns *patterns = matcher->patterns; patterns; patterns = patterns->older) {
        for (size_t i = 0; i < document_count(patterns->list); i++) {
            AUTO(regex) regex = NULL;
            pattern = document_item(patterns->list, i);
            AUTO(error) err = regex_compile(pattern->text + (pattern->text[0] == '!'), &regex);
            if (err)
                return document_error(pattern, "%s", error_message(err));
        }
    }
    return pattern ? document_error(pattern, "%s", error_message(joined)) : TAKE(joined);
}

static struct error *compile(struct arena *arena, struct matcher *matcher) {
    AUTO_BUFFER include = {0};
    AUTO_BUFFER exclude = {0};
    for (const struct patterns *patterns = matcher->patterns; patterns; patterns = patterns->older) {
        for (size_t i = 0; i < document_count(patterns->list); i++) {
            struct bytes pattern = bytes_of(document_item(patterns->list, i)->text);
            struct buffer *side = bytes_consume(&pattern, "!") ? &exclude : &include;
            buffer_printf(side, "%s(?:%s)", side->length ? "|" : "", pattern.data);
        }
    }
    struct error *err = include.length ? regex_compile_in(arena, include.data, &matcher->include) : NULL;
    if (!err && exclude.length)
        err = regex_compile_in(arena, exclude.data, &matcher->exclude);
    return err ? find_faulty_pattern(matcher, err) : NULL;
}

struct error *roles_finish(struct roles *roles) {
    struct error *err = NULL;
    for (size_t role = 0; !err && role < ROLE_COUNT; role++)
        err = compile(roles->arena, &roles->roles[role]);
    for (struct matcher *wait = roles->waits; !err && wait; wait = wait->next)
        err = compile(roles->arena, wait);
    for (struct matcher *work = roles->work; !err && work; work = work->next)
        err = compile(roles->arena, work);
    return err;
}

static bool matches(const struct matcher *matcher, struct bytes function) {
    return matcher->include && regex_matches(matcher->include, function) &&
           !(matcher->exclude && regex_matches(matcher->exclude, function));
}

unsigned roles_of(const struct roles *roles, struct bytes function) {
    unsigned bits = 0;
    for (unsigned role = 0; role < ROLE_COUNT; role++)
        bits |= (unsigned)matches(&roles->roles[role], function) << role;
    return bits;
}

static const struct wait *first_match(const struct matcher *list, struct bytes function) {
    while (list && !matches(list, function))
        list = list->next;
    return list ? &list->meaning : NULL;
}

const struct wait *roles_wait(const struct roles *roles, struct bytes function) {
    return first_match(roles->waits, function);
}

const char *roles_work(const struct roles *roles, struct bytes function) {
    const struct wait *work = first_match(roles->work, function);
    return work ? work->name : NULL;
}
