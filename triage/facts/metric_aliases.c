#include "facts/metric_aliases.h"

struct metric_alias {
    const char *name;
    const struct metric_source *sources;
    struct metric_alias *next;
};

static struct metric_alias *find_entry(const struct metric_aliases *aliases, const char *name) {
    struct metric_alias *entry = aliases->entries;
    while (entry && strcmp(entry->name, name) != 0)
        entry = entry->next;
    return entry;
}

const struct metric_source *metric_aliases_find(const struct metric_aliases *aliases, const char *name) {
    const struct metric_alias *entry = find_entry(aliases, name);
    return entry ? entry->sources : NULL;
}

static struct error *read_optional_boolean(const struct yaml_node *map, const char *key, bool *value) {
    const struct yaml_node *node = yaml_get(map, key);
    return node ? yaml_boolean(node, value) : NULL;
}

static struct error *read_source(const struct yaml_node *node, struct metric_source *source) {
    source->scale = 1;
    if (node->type == YAML_SCALAR) {
        source->name = node->text;
        return NULL;
    }
    static const char *const keys[] = {"name", "record", "path", "scale", "counter", "sparse", NULL};
    struct error *err = yaml_check_keys(node, keys);
    if (!err)
        err = read_optional_boolean(node, "counter", &source->counter);
    if (!err)
        err = read_optional_boolean(node, "sparse", &source->sparse);
    if (err)
        return err;
    source->name = yaml_text(node, "name");
    source->record = yaml_text(node, "record");
    source->path = yaml_text(node, "path");
    const struct yaml_node *scale = yaml_get(node, "scale");
    if (scale && !bytes_to_double(bytes_of(scale->text), &source->scale))
        return yaml_error(scale, "expected a number");
    if (!source->name && !(source->record && source->path))
        return yaml_error(node, "give a name, or a record and a path");
    return NULL;
}

struct error *metric_aliases_add(struct metric_aliases *aliases, struct arena *arena, const struct yaml_node *metrics) {
    struct error *err = yaml_expect(metrics, YAML_MAP);
    for (size_t i = 0; !err && i < metrics->count; i++) {
        struct metric_alias *entry = find_entry(aliases, metrics->keys[i]->text);
        if (!entry) {
            entry = arena_one(arena, struct metric_alias);
            *entry = (struct metric_alias){.name = metrics->keys[i]->text, .next = aliases->entries};
            aliases->entries = entry;
        }
        for (size_t j = yaml_count(metrics->items[i]); !err && j-- > 0;) {
            struct metric_source *source = arena_one(arena, struct metric_source);
            err = read_source(yaml_item(metrics->items[i], j), source);
            source->next = entry->sources;
            entry->sources = source;
        }
    }
    return err;
}
