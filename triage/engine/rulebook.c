#include "engine/rulebook.h"

#include <dirent.h>
#include <errno.h>

#include "base/embedded_file.h"
#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/text.h"
#include "facts/facts.h"

extern const struct embedded_file built_in_rules[];

/* Entries of the lists `rules`, `checks` and `resources`, in which a later one with the same name changes an earlier
 * one. */
struct named_entries {
    struct interner *names;
    VEC(const struct yaml_node *) nodes;
};

struct rulebook_loader {
    struct rulebook *book;
    struct named_entries rules, checks, resources;
    VEC(const struct yaml_node *) follow_ups; /* the last is tried first */
};

static void append(struct yaml_node *map, struct yaml_node *key, struct yaml_node *item) {
    map->keys[map->count] = key;
    map->items[map->count++] = item;
}

/* Appends the keys of `changes` that `base` lacks, from `*next` up to `end`. */
static void append_new(struct yaml_node *merged, const struct yaml_node *base, const struct yaml_node *changes,
                       size_t *next, size_t end) {
    for (; *next < end; ++*next)
        if (!yaml_get(base, changes->keys[*next]->text))
            append(merged, changes->keys[*next], changes->items[*next]);
}

/* `base` with the keys of `changes`. Those under "let" are changed one by one. A name can use only those before it,
 * so a new key goes before the changed keys that follow it in `changes`. */
static struct yaml_node *merge_maps(struct arena *arena, const struct yaml_node *base,
                                    const struct yaml_node *changes) {
    struct yaml_node *merged = arena_one(arena, struct yaml_node);
    *merged = *changes;
    if (!base || base->type != YAML_MAP || changes->type != YAML_MAP)
        return merged;
    merged->keys = arena_array(arena, struct yaml_node *, base->count + changes->count);
    merged->items = arena_array(arena, struct yaml_node *, base->count + changes->count);
    merged->count = 0;
    size_t next = 0;
    for (size_t i = 0; i < base->count; i++) {
        size_t at = 0;
        while (at < changes->count && strcmp(changes->keys[at]->text, base->keys[i]->text) != 0)
            at++;
        if (at == changes->count) {
            append(merged, base->keys[i], base->items[i]);
            continue;
        }
        append_new(merged, base, changes, &next, at);
        bool by_key = strcmp(base->keys[i]->text, "let") == 0;
        append(merged, changes->keys[at],
               by_key ? merge_maps(arena, base->items[i], changes->items[at]) : changes->items[at]);
    }
    append_new(merged, base, changes, &next, changes->count);
    return merged;
}

static struct error *check_count(const struct yaml_node *at, size_t count) {
    return count <= MAX_RULE_ENTRIES ? NULL : yaml_error(at, "this is past the limit of %d entries", MAX_RULE_ENTRIES);
}

/* `changes` may be NULL. */
static struct error *change_map(struct arena *arena, const struct yaml_node **map, const struct yaml_node *changes) {
    if (!changes)
        return NULL;
    const struct yaml_node *let = yaml_get(changes, "let");
    struct error *err = yaml_expect(changes, YAML_MAP);
    if (err || (err = check_count(changes, MAX(changes->count, let ? let->count : 0))))
        return err;
    *map = merge_maps(arena, *map, changes);
    return check_count(changes, (*map)->count);
}

static struct error *add_entries(struct arena *arena, struct named_entries *entries, const struct yaml_node *list,
                                 const char *key) {
    for (size_t i = 0; i < yaml_count(list); i++) {
        const struct yaml_node *item = yaml_item(list, i);
        const char *name = yaml_text(item, key);
        if (!name || !*name)
            return item->type == YAML_MAP ? yaml_error(item, "this needs the key \"%s\"", key)
                                          : yaml_expect(item, YAML_MAP);
        const struct yaml_node **entry = vec_at(&entries->nodes, interner_add(entries->names, bytes_of(name)));
        if (*entry && (*entry)->file == item->file)
            return yaml_error(item, "\"%s\" is already on line %u", name, (*entry)->line);
        struct error *err = check_count(item, entries->nodes.count);
        if (err || (err = change_map(arena, entry, item)))
            return err;
    }
    return NULL;
}

static struct error *add_file(struct rulebook_loader *loader, const struct yaml_node *root) {
    static const char *const keys[] = {"rules",   "let",     "checks",    "frames", "metrics", "requests",  "tests",
                                       "anchors", "$schema", "follow_up", "events", "weights", "resources", NULL};
    struct rulebook *book = loader->book;
    const struct yaml_node *part = NULL;
    struct error *err = yaml_check_keys(root, keys);
    if (err || (err = change_map(book->arena, &book->let, yaml_get(root, "let"))) ||
        (err = change_map(book->arena, &book->metrics, yaml_get(root, "metrics"))) ||
        ((part = yaml_get(root, "frames")) &&
         (err = roles_add(book->config.roles, part, book->user_files.count == 0))) ||
        ((part = yaml_get(root, "weights")) && (err = weights_add(&book->config.weights, part))) ||
        (err = add_entries(book->arena, &loader->resources, yaml_get(root, "resources"), "name")) ||
        ((part = yaml_get(root, "metrics")) &&
         (err = metric_aliases_add(&book->config.metric_aliases, book->arena, part))) ||
        ((part = yaml_get(root, "requests")) &&
         (err = request_sources_add(&book->config.metric_aliases, book->arena, part))) ||
        (err = event_sources_add(&book->config.metric_aliases.event_sources, book->arena, yaml_get(root, "events"))) ||
        (err = add_entries(book->arena, &loader->rules, yaml_get(root, "rules"), "id")))
        return err;
    part = yaml_get(root, "follow_up");
    if (part && (err = check_count(part, loader->follow_ups.count + yaml_count(part))))
        return err;
    for (size_t i = yaml_count(part); i-- > 0;)
        vec_push(&loader->follow_ups, yaml_item(part, i));
    return add_entries(book->arena, &loader->checks, yaml_get(root, "checks"), "name");
}

static struct error *add_user_file(struct rulebook_loader *loader, const char *path) {
    struct yaml_node *root = NULL;
    struct error *err = yaml_load(loader->book->arena, path, &root);
    if (err)
        return err;
    vec_push(&loader->book->user_files, root);
    return add_file(loader, root);
}

static int is_rule_file(const struct dirent *entry) {
    struct bytes name = bytes_of(entry->d_name);
    return name.data[0] != '.' && !bytes_ends_with(name, "schema.json") &&
           (bytes_ends_with(name, ".yaml") || bytes_ends_with(name, ".yml") || bytes_ends_with(name, ".json"));
}

bool rulebook_folder_has_rules(const char *path) {
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_rule_file, NULL);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    return count > 0;
}

static struct error *add_path(struct rulebook_loader *loader, const char *path) {
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_rule_file, alphasort);
    if (count < 0)
        return errno == ENOTDIR ? add_user_file(loader, path) : error_from_errno(errno, "%s", path);
    struct error *err = count ? NULL : error_new("%s: there is no .yaml, .yml or .json file in this folder", path);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *file =
            xasprintf("%s%s%s", path, bytes_ends_with(bytes_of(path), "/") ? "" : "/", entries[i]->d_name);
        err = err ? err : add_user_file(loader, file);
        free(entries[i]);
    }
    return err;
}

bool rulebook_is_user_node(const struct rulebook *book, const struct yaml_node *node) {
    vec_each(root, &book->user_files)
        if ((*root)->file == node->file)
            return true;
    return false;
}

const struct rule *rulebook_find(const struct rulebook *book, const char *id, struct text_suggestion *guess) {
    for (size_t i = 0; i < book->rule_count; i++)
        if (strcmp(book->rules[i].id, id) == 0)
            return &book->rules[i];
    for (size_t i = 0; guess && i < book->rule_count; i++)
        text_suggestion_consider(guess, book->rules[i].id);
    return NULL;
}

/* A rule without its essentials is most often a change to another, whose id is mistyped. */
static struct error *check_required_keys(const struct rulebook *book, const struct yaml_node *source) {
    const char *lacking = !yaml_get(source, "when") ? "when" : !yaml_get(source, "title") ? "title" : NULL;
    struct text_suggestion guess = {.typed = yaml_text(source, "id")};
    if (lacking && !rulebook_find(book, guess.typed, &guess) && guess.best)
        return rule_unknown_name_error(yaml_get(source, "id"), "rule", &guess);
    return lacking ? yaml_error(source, "a new rule needs the key \"%s\"", lacking) : NULL;
}

struct error *rulebook_resolve(const struct rulebook *book, const struct yaml_node *id, const struct rule **rule) {
    struct text_suggestion guess = {.typed = id->text};
    return (*rule = rulebook_find(book, id->text, &guess)) ? NULL : rule_unknown_name_error(id, "rule", &guess);
}

static struct error *check_references(const struct rulebook_loader *loader, const struct rule *rule) {
    struct text_suggestion guess = {.typed = rule->check};
    if (rule->check && interner_find(loader->checks.names, bytes_of(rule->check)) == INTERNER_NOT_FOUND) {
        for (size_t i = 0; i < loader->book->check_count; i++)
            text_suggestion_consider(&guess, loader->book->checks[i].name);
        return rule_unknown_name_error(yaml_get(rule->source, "check"), "check", &guess);
    }
    const struct yaml_node *explains = yaml_get(rule->source, "explains");
    struct error *err = NULL;
    for (size_t i = 0; !err && i < rule->explains_count; i++) {
        const struct rule *effect = NULL;
        if (rule->explains[i].rule)
            err = rulebook_resolve(loader->book, yaml_get(yaml_item(explains, i), "rule"), &effect);
    }
    return err;
}

static struct error *compile_follow_ups(const struct rulebook_loader *loader) {
    struct rulebook *book = loader->book;
    book->follow_ups = arena_array(book->arena, struct follow_up, loader->follow_ups.count);
    struct error *err = NULL;
    for (size_t i = loader->follow_ups.count; !err && i-- > 0;)
        err = follow_up_compile(book, loader->follow_ups.items[i], &book->follow_ups[book->follow_up_count++]);
    return err;
}

static struct error *compile(const struct rulebook_loader *loader) {
    struct rulebook *book = loader->book;
    book->scope = table_registry_scope(book->arena);
    book->rules = arena_array(book->arena, struct rule, loader->rules.nodes.count);
    book->checks = arena_array(book->arena, struct topic_check, loader->checks.nodes.count);
    struct error *err = roles_finish(book->config.roles);
    if (err || (err = rule_add_names(&book->scope, book->let)))
        return err;
    err =
        cause_graph_compile(&book->scope, loader->resources.nodes.items, loader->resources.nodes.count, &book->causes);
    if (err)
        return err;
    vec_each(source, &loader->rules.nodes) {
        if ((err = rule_compile(&book->scope, *source, &book->rules[book->rule_count])) ||
            (err = check_required_keys(book, *source)) ||
            (err = cause_graph_place(&book->causes, &book->rules[book->rule_count])))
            return err;
        book->rule_count++;
    }
    vec_each(source, &loader->checks.nodes)
        if ((err = check_compile(book, *source, &book->checks[book->check_count++])))
            return err;
    err = compile_follow_ups(loader);
    for (size_t i = 0; !err && i < book->rule_count; i++)
        err = check_references(loader, &book->rules[i]);
    return err;
}

struct error *rulebook_load(const char *const *paths, size_t count, struct rulebook **book) {
    AUTO(rulebook) loaded = xcalloc(1, sizeof *loaded);
    loaded->arena = arena_new();
    loaded->config.roles = roles_new(loaded->arena);
    AUTO(interner) rule_ids = interner_new();
    AUTO(interner) check_names = interner_new();
    AUTO(interner) resource_names = interner_new();
    struct rulebook_loader loader = {
        .book = loaded, .rules.names = rule_ids, .resources.names = resource_names, .checks.names = check_names};
    struct error *err = NULL;
    for (const struct embedded_file *file = built_in_rules; !err && file->name; file++) {
        struct yaml_node *root = NULL;
        err = yaml_parse(loaded->arena, file->name, file->content, &root);
        err = err ? err : add_file(&loader, root);
    }
    for (size_t i = 0; !err && i < count; i++)
        err = add_path(&loader, paths[i]);
    err = err ? err : compile(&loader);
    vec_free(&loader.rules.nodes);
    vec_free(&loader.checks.nodes);
    vec_free(&loader.resources.nodes);
    vec_free(&loader.follow_ups);
    if (!err)
        *book = TAKE(loaded);
    return err;
}

void rulebook_free(struct rulebook *book) {
    if (!book)
        return;
    vec_free(&book->user_files);
    arena_free(book->arena);
    free(book);
}
