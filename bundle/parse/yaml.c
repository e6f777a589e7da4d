#include "parse/yaml.h"

#include <yaml.h>

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/limit.h"
#include "base/text.h"
#include "base/vec.h"
#include "io/stream.h"

struct yaml_anchor {
    struct yaml_node *node;
    size_t value_count; /* in its subtree */
};

/* Builds the tree from libyaml's events. An alias shares its anchor's node, but counts towards LIMIT_YAML_VALUES as a
 * copy would. That protects the code that walks the tree from a "billion laughs" file. */
struct yaml_builder {
    struct arena *arena;
    const char *file;
    struct bytes source;
    yaml_parser_t parser;
    yaml_event_t event;
    struct interner *anchor_names;
    VEC(struct yaml_anchor) anchors; /* by the id of the name */
    struct interner *keys;
    VEC(const struct yaml_node *) last_map_of_key; /* by the id of the key */
    size_t value_count;
};

struct error *yaml_error(const struct yaml_node *node, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    return error_new("%s:%u:%u: %s", node->file, node->line, node->column, message);
}

static struct yaml_node *new_node(struct yaml_builder *builder, yaml_mark_t mark) {
    struct yaml_node *node = arena_one(builder->arena, struct yaml_node);
    *node = (struct yaml_node){.text = "",
                               .file = builder->file,
                               .source = builder->source,
                               .line = (unsigned)mark.line + 1,
                               .column = (unsigned)mark.column + 1};
    return node;
}

/* Copy and paste causes mistakes that are hard to see, and libyaml's messages for them are misleading. */
static const char *paste_hint(struct bytes source) {
    if (bytes_contains(source, "\xc2\xa0"))
        return "; the file has a no-break space, which YAML takes for a letter";
    if (bytes_contains(source, "\n\t"))
        return "; indent with spaces, not tabs";
    if (bytes_starts_with(source, "```"))
        return "; take out the lines with ```";
    return "";
}

static struct error *next_event(struct yaml_builder *builder) {
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return NULL;
    const yaml_parser_t *parser = &builder->parser;
    if (parser->error == YAML_READER_ERROR)
        return error_new("%s: %s at byte %zu; save the file as UTF-8", builder->file, parser->problem,
                         parser->problem_offset);
    const struct yaml_node *position = new_node(builder, parser->problem_mark);
    const char *hint = paste_hint(builder->source);
    if (parser->context)
        return yaml_error(position, "this is not valid YAML: %s %s%s", parser->problem, parser->context, hint);
    return yaml_error(position, "this is not valid YAML: %s%s", parser->problem, hint);
}

static struct error *build_node(struct yaml_builder *builder, size_t depth, struct yaml_node **node);

/* A map's children arrive as alternating keys and values. */
static struct error *separate_keys(struct yaml_builder *builder, struct yaml_node *map) {
    map->count /= 2;
    map->keys = arena_array(builder->arena, struct yaml_node *, map->count);
    for (size_t i = 0; i < map->count; i++) {
        struct yaml_node *key = map->items[2 * i];
        map->keys[i] = key;
        map->items[i] = map->items[2 * i + 1];
        if (key->type != YAML_SCALAR)
            return yaml_error(key, "a key must be a single word; put quotes around text that starts with \"{\"");
        const struct yaml_node **last_map =
            vec_at(&builder->last_map_of_key, interner_add(builder->keys, bytes_of(key->text)));
        if (*last_map == map)
            return yaml_error(key, "\"%s\" is given twice", key->text);
        *last_map = map;
    }
    return NULL;
}

static struct error *build_children(struct yaml_builder *builder, size_t depth, struct yaml_node *parent) {
    AUTO_VEC(struct yaml_node *) children = {0};
    for (;;) {
        struct error *err = next_event(builder);
        if (err)
            return err;
        if (builder->event.type == YAML_SEQUENCE_END_EVENT || builder->event.type == YAML_MAPPING_END_EVENT)
            break;
        struct yaml_node *child = NULL;
        err = build_node(builder, depth + 1, &child);
        if (err)
            return err;
        vec_push(&children, child);
    }
    parent->count = children.count;
    parent->items = arena_copy_vec(builder->arena, &children);
    if (parent->type == YAML_MAP)
        return separate_keys(builder, parent);
    return NULL;
}

static struct error *follow_alias(struct yaml_builder *builder, struct yaml_node **node) {
    const char *name = (const char *)builder->event.data.alias.anchor;
    uint32_t id = interner_find(builder->anchor_names, bytes_of(name));
    if (id >= builder->anchors.count)
        return yaml_error(*node, "no anchor &%s stands before this; put quotes around text that starts with \"*\"",
                          name);
    builder->value_count += builder->anchors.items[id].value_count;
    *node = builder->anchors.items[id].node;
    return NULL;
}

static struct error *check_limits(const struct yaml_builder *builder, size_t depth) {
    if (depth > limit_value(LIMIT_YAML_DEPTH))
        return limit_error(LIMIT_YAML_DEPTH, "this is nested too deeply");
    if (builder->value_count > limit_value(LIMIT_YAML_VALUES))
        return limit_error(LIMIT_YAML_VALUES, "with its aliases written out, the file has too many values");
    return NULL;
}

/* Returns a copy of the name of the anchor that the current event defines, or NULL. */
static const char *copy_anchor_name(struct yaml_builder *builder) {
    const yaml_event_t *event = &builder->event;
    const yaml_char_t *name = NULL;
    if (event->type == YAML_SCALAR_EVENT)
        name = event->data.scalar.anchor;
    else if (event->type == YAML_MAPPING_START_EVENT)
        name = event->data.mapping_start.anchor;
    else
        name = event->data.sequence_start.anchor;
    if (!name)
        return NULL;
    return arena_copy(builder->arena, bytes_of((const char *)name));
}

/* Builds the node that starts at the current event. */
static struct error *build_node(struct yaml_builder *builder, size_t depth, struct yaml_node **node) {
    const yaml_event_t *event = &builder->event;
    *node = new_node(builder, event->start_mark);
    size_t values_before = builder->value_count;
    builder->value_count++;
    AUTO(error) over_limit = check_limits(builder, depth);
    if (over_limit)
        return yaml_error(*node, "%s", error_message(over_limit));
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(builder, node);

    const char *anchor_name = copy_anchor_name(builder);
    if (event->type == YAML_SCALAR_EVENT) {
        (*node)->text = arena_copy(builder->arena, bytes_of((const char *)event->data.scalar.value));
        (*node)->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
        builder->value_count += event->data.scalar.length / YAML_BYTES_PER_VALUE;
    } else {
        (*node)->type = event->type == YAML_MAPPING_START_EVENT ? YAML_MAP : YAML_LIST;
        struct error *err = build_children(builder, depth, *node);
        if (err)
            return err;
    }
    if (anchor_name) {
        uint32_t id = interner_add(builder->anchor_names, bytes_of(anchor_name));
        *vec_at(&builder->anchors, id) = (struct yaml_anchor){*node, builder->value_count - values_before};
    }
    return NULL;
}

/* Builds the file's one document. Empty documents before and after it are ignored. */
static struct error *build_root(struct yaml_builder *builder, struct yaml_node **root) {
    *root = NULL;
    while (builder->event.type != YAML_STREAM_END_EVENT) {
        struct error *err = next_event(builder);
        if (err)
            return err;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        err = next_event(builder);
        if (err)
            return err;
        struct yaml_node *document = NULL;
        err = build_node(builder, 0, &document);
        if (err)
            return err;
        if (document->type == YAML_SCALAR && !*document->text)
            continue;
        if (*root)
            return yaml_error(document, "a second document starts here; give each its own file");
        *root = document;
    }
    if (!*root) {
        *root = new_node(builder, (yaml_mark_t){0});
        (*root)->type = YAML_MAP;
    }
    return NULL;
}

struct error *yaml_parse(struct arena *arena, const char *file, struct bytes content, struct yaml_node **root) {
    AUTO(interner) anchor_names = interner_new();
    AUTO(interner) keys = interner_new();
    struct yaml_builder builder = {
        .arena = arena,
        .file = arena_copy(arena, bytes_of(file)),
        .source = {arena_copy(arena, content), content.length},
        .anchor_names = anchor_names,
        .keys = keys,
    };
    if (!yaml_parser_initialize(&builder.parser))
        alloc_check(NULL);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)content.data, content.length);
    struct error *err = build_root(&builder, root);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    vec_free(&builder.anchors);
    vec_free(&builder.last_map_of_key);
    return err;
}

struct error *yaml_load(struct arena *arena, const char *path, struct yaml_node **root) {
    AUTO(stream) in = NULL;
    struct error *err = stream_open(path, &in);
    if (err)
        return err;
    struct bytes content;
    err = stream_read_all_within(LIMIT_YAML_SIZE, in, &content);
    if (err)
        return error_wrap(err, "%s", path);
    return yaml_parse(arena, path, content, root);
}

struct yaml_node *yaml_get(const struct yaml_node *map, const char *key) {
    if (!map || map->type != YAML_MAP)
        return NULL;
    for (size_t i = 0; i < map->count; i++)
        if (map->keys[i]->text[0] == key[0] && strcmp(map->keys[i]->text, key) == 0)
            return map->items[i];
    return NULL;
}

const char *yaml_text(const struct yaml_node *map, const char *key) {
    const struct yaml_node *value = yaml_get(map, key);
    if (!value || value->type != YAML_SCALAR)
        return NULL;
    return value->text;
}

size_t yaml_count(const struct yaml_node *list) {
    if (!list || (list->type == YAML_SCALAR && !*list->text && !list->quoted))
        return 0;
    return list->type == YAML_LIST ? list->count : 1;
}

const struct yaml_node *yaml_item(const struct yaml_node *list, size_t index) {
    return list->type == YAML_LIST ? list->items[index] : list;
}

/* The source text from the node's position to the end of the file. */
static struct bytes source_from(const struct yaml_node *node) {
    struct bytes source = node->source;
    for (unsigned line = 1; line < node->line; line++)
        bytes_cut(&source, '\n');
    for (unsigned column = 1; column < node->column && source.length; column++)
        text_next_char(&source);
    return source;
}

/* Quoting and folding only add characters, so the text's visible characters are a subsequence of the source. */
struct yaml_node yaml_position_in(const struct yaml_node *scalar, size_t offset) {
    struct yaml_node position = *scalar;
    struct bytes source = source_from(scalar);
    struct bytes text = bytes_trim(bytes_of(scalar->text));
    while (text.length && source.length) {
        struct bytes after_char = text;
        uint32_t character = text_next_char(&source);
        if (character == text_next_char(&after_char)) {
            if ((size_t)(text.data - scalar->text) >= offset)
                return position;
            text = bytes_trim(after_char);
        }
        if (character == '\n') {
            position.line++;
            position.column = 1;
        } else {
            position.column++;
        }
    }
    bool lost_track = source.length == 0 && offset < strlen(scalar->text);
    return lost_track ? *scalar : position;
}

struct error *yaml_expect(const struct yaml_node *node, enum yaml_type type) {
    static const char *const names[] = {"a single value", "a list", "keys with values"};
    if (node->type == type)
        return NULL;
    const char *hint = "";
    if (type == YAML_SCALAR)
        hint = "; put quotes around text that starts with \"{\" or has \": \" in it";
    return yaml_error(node, "expected %s, but found %s%s", names[type], names[node->type], hint);
}

struct error *yaml_boolean(const struct yaml_node *node, bool *value) {
    *value = strcmp(node->text, "true") == 0;
    if (*value || strcmp(node->text, "false") == 0)
        return NULL;
    return yaml_error(node, "expected true or false");
}

static struct error *check_key(const struct yaml_node *key, const char *const *allowed) {
    for (const char *const *name = allowed; *name; name++)
        if (strcmp(*name, key->text) == 0)
            return NULL;
    struct text_suggestion suggestion = {.typed = key->text};
    AUTO_BUFFER choices = {0};
    for (const char *const *name = allowed; *name; name++) {
        text_suggestion_consider(&suggestion, *name);
        buffer_add_separator(&choices, ", ");
        buffer_add_text(&choices, *name);
    }
    if (suggestion.best)
        return yaml_error(key, "unknown key \"%s\"; did you mean \"%s\"?", key->text, suggestion.best);
    return yaml_error(key, "unknown key \"%s\"; the keys here are %s", key->text, buffer_text(&choices));
}

struct error *yaml_check_keys(const struct yaml_node *map, const char *const *allowed) {
    struct error *err = yaml_expect(map, YAML_MAP);
    for (size_t i = 0; !err && i < map->count; i++)
        err = check_key(map->keys[i], allowed);
    return err;
}
