#include "engine/rulebook.h"

#include <dirent.h>
#include <errno.h>

#include "base/embedded_file.h"
#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/text.h"
#include "engine/yaml_merge.h"

extern const struct embedded_file built_in_rules[];

/* The entries of `rules`, `checks` or `resources`. A later entry is merged into an earlier one with the same name. */
struct named_entries {
    struct interner *names;
    VEC(const struct yaml_node *) nodes;
};

struct rulebook_loader {
    struct rulebook *book;
    struct named_entries rules, checks, resources;
    VEC(const struct yaml_node *) follow_ups; /* the last is tried first */
};

static struct error *check_count(const struct yaml_node *at, size_t count) {
    if (count > MAX_RULE_ENTRIES)
        return yaml_error(at, "this is past the limit of %d entries", MAX_RULE_ENTRIES);
    return NULL;
}

/* `changes` may be NULL. */
static struct error *merge_into(struct arena *arena, const struct yaml_node **map, const struct yaml_node *changes) {
    if (!changes)
        return NULL;
    const struct yaml_node *let = yaml_get(changes, "let");
    struct error *err = yaml_expect(changes, YAML_MAP);
    if (!err)
        err = check_count(changes, changes->count);
    if (!err && let && let->count > changes->count)
        err = check_count(changes, let->count);
    if (err)
        return err;
    *map = yaml_merge(arena, *map, changes);
    return check_count(changes, (*map)->count);
}

static struct error *add_entries(struct arena *arena, struct named_entries *entries, const struct yaml_node *list,
                                 const char *key) {
    for (size_t i = 0; i < yaml_count(list); i++) {
        const struct yaml_node *item = yaml_item(list, i);
        if (item->type != YAML_MAP)
            return yaml_expect(item, YAML_MAP);
        const char *name = yaml_text(item, key);
        if (!name || !*name)
            return yaml_error(item, "this needs the key \"%s\"", key);
        const struct yaml_node **entry = vec_at(&entries->nodes, interner_add(entries->names, bytes_of(name)));
        if (*entry && (*entry)->file == item->file)
            return yaml_error(item, "\"%s\" is already on line %u", name, (*entry)->line);
        struct error *err = check_count(item, entries->nodes.count);
        if (!err)
            err = merge_into(arena, entry, item);
        if (err)
            return err;
    }
    return NULL;
}

static struct error *add_facts_config(struct rulebook *book, const struct yaml_node *root) {
    struct facts_config *config = &book->config;
    const struct yaml_node *frames = yaml_get(root, "frames");
    const struct yaml_node *weights = yaml_get(root, "weights");
    const struct yaml_node *metrics = yaml_get(root, "metrics");
    const struct yaml_node *requests = yaml_get(root, "requests");
    bool built_in = book->user_files.count == 0;
    struct error *err = NULL;
    if (frames)
        err = roles_add(config->roles, frames, built_in);
    if (!err && weights)
        err = weights_add(&config->weights, weights);
    if (!err && metrics)
        err = metric_aliases_add(&config->metric_aliases, book->arena, metrics);
    if (!err && requests)
        err = request_sources_add(&config->request_sources, book->arena, requests);
    if (!err)
        err = event_sources_add(&config->event_sources, book->arena, yaml_get(root, "events"));
    return err;
}

/* `list` may be NULL. */
static struct error *add_follow_ups(struct rulebook_loader *loader, const struct yaml_node *list) {
    if (!list)
        return NULL;
    struct error *err = check_count(list, loader->follow_ups.count + yaml_count(list));
    if (err)
        return err;
    for (size_t i = yaml_count(list); i-- > 0;)
        vec_push(&loader->follow_ups, yaml_item(list, i));
    return NULL;
}

static struct error *add_file(struct rulebook_loader *loader, const struct yaml_node *root) {
    static const char *const keys[] = {"rules",   "let",     "checks",    "frames", "metrics", "requests",  "tests",
                                       "anchors", "$schema", "follow_up", "events", "weights", "resources", NULL};
    struct rulebook *book = loader->book;
    struct error *err = yaml_check_keys(root, keys);
    if (!err)
        err = merge_into(book->arena, &book->let, yaml_get(root, "let"));
    if (!err)
        err = merge_into(book->arena, &book->metrics, yaml_get(root, "metrics"));
    if (!err)
        err = add_facts_config(book, root);
    if (!err)
        err = add_entries(book->arena, &loader->resources, yaml_get(root, "resources"), "name");
    if (!err)
        err = add_entries(book->arena, &loader->rules, yaml_get(root, "rules"), "id");
    if (!err)
        err = add_follow_ups(loader, yaml_get(root, "follow_up"));
    if (!err)
        err = add_entries(book->arena, &loader->checks, yaml_get(root, "checks"), "name");
    return err;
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
    if (count < 0 && errno == ENOTDIR)
        return add_user_file(loader, path);
    if (count < 0)
        return error_from_errno(errno, "%s", path);
    if (count == 0)
        return error_new("%s: there is no .yaml, .yml or .json file in this folder", path);
    const char *separator = bytes_ends_with(bytes_of(path), "/") ? "" : "/";
    struct error *err = NULL;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *file = xasprintf("%s%s%s", path, separator, entries[i]->d_name);
        if (!err)
            err = add_user_file(loader, file);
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

const struct rule *rulebook_find(const struct rulebook *book, const char *id, struct text_suggestion *suggestion) {
    return rule_find(book->rules, book->rule_count, id, suggestion);
}

/* A rule that lacks a required key is usually meant to override another, and has a typo in its id. */
static struct error *check_required_keys(const struct rulebook *book, const struct yaml_node *source) {
    static const char *const required[] = {"when", "title"};
    for (size_t i = 0; i < COUNT_OF(required); i++) {
        if (yaml_get(source, required[i]))
            continue;
        struct text_suggestion suggestion = {.typed = yaml_text(source, "id")};
        rulebook_find(book, suggestion.typed, &suggestion);
        if (suggestion.best)
            return rule_unknown_name_error(yaml_get(source, "id"), "rule", &suggestion);
        return yaml_error(source, "a new rule needs the key \"%s\"", required[i]);
    }
    return NULL;
}

static struct error *check_references(const struct rulebook_loader *loader, const struct rule *rule) {
    struct text_suggestion suggestion = {.typed = rule->check};
    if (rule->check && interner_find(loader->checks.names, bytes_of(rule->check)) == INTERNER_NOT_FOUND) {
        for (size_t i = 0; i < loader->book->check_count; i++)
            text_suggestion_consider(&suggestion, loader->book->checks[i].name);
        return rule_unknown_name_error(yaml_get(rule->source, "check"), "check", &suggestion);
    }
    const struct yaml_node *explains = yaml_get(rule->source, "explains");
    struct error *err = NULL;
    for (size_t i = 0; !err && i < rule->explains_count; i++) {
        const struct rule *effect = NULL;
        if (rule->explains[i].rule)
            err = rule_resolve(loader->book->rules, loader->book->rule_count, yaml_get(yaml_item(explains, i), "rule"),
                               &effect);
    }
    return err;
}

static struct error *compile_follow_ups(const struct rulebook_loader *loader) {
    struct rulebook *book = loader->book;
    book->follow_ups = arena_array(book->arena, struct follow_up, loader->follow_ups.count);
    struct error *err = NULL;
    for (size_t i = loader->follow_ups.count; !err && i-- > 0;)
        err = check_compile_follow_up(&book->scope, loader->follow_ups.items[i],
                                      &book->follow_ups[book->follow_up_count++]);
    return err;
}

static struct error *compile_rules(const struct rulebook_loader *loader) {
    struct rulebook *book = loader->book;
    book->rules = arena_array(book->arena, struct rule, loader->rules.nodes.count);
    vec_each(source, &loader->rules.nodes) {
        struct rule *rule = &book->rules[book->rule_count];
        struct error *err = rule_compile(&book->scope, *source, rule);
        /* A user's `let` can break any rule's templates. */
        if (!err && book->user_files.count)
            err = rule_compile_text(rule);
        if (!err)
            err = check_required_keys(book, *source);
        if (!err)
            err = cause_graph_place(&book->causes, rule);
        if (err)
            return err;
        book->rule_count++;
    }
    return NULL;
}

static struct error *compile_checks(const struct rulebook_loader *loader) {
    struct rulebook *book = loader->book;
    book->checks = arena_array(book->arena, struct topic_check, loader->checks.nodes.count);
    vec_each(source, &loader->checks.nodes) {
        struct error *err =
            check_compile(&book->scope, book->rules, book->rule_count, *source, &book->checks[book->check_count]);
        if (err)
            return err;
        book->check_count++;
    }
    return NULL;
}

static struct error *compile(const struct rulebook_loader *loader) {
    struct rulebook *book = loader->book;
    book->scope = table_registry_scope(book->arena);
    struct error *err = roles_finish(book->config.roles);
    if (!err)
        err = rule_add_names(&book->scope, book->let);
    if (!err)
        err = cause_graph_compile(&book->scope, loader->resources.nodes.items, loader->resources.nodes.count,
                                  &book->causes);
    if (!err)
        err = compile_rules(loader);
    if (!err)
        err = compile_checks(loader);
    if (!err)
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
        if (!err)
            err = add_file(&loader, root);
    }
    for (size_t i = 0; !err && i < count; i++)
        err = add_path(&loader, paths[i]);
    if (!err)
        err = compile(&loader);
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
