#include "base/document.h"

#include <yaml.h>

#include "base/interner.h"
#include "base/limit.h"
#include "base/limits.h"
#include "base/stream.h"
#include "base/text.h"
#include "base/vec.h"

struct anchor {
    struct node *node;
    size_t weight; /* the nodes under it */
};

struct builder {
    struct arena *arena;
    const char *file;
    struct bytes source;
    yaml_parser_t parser;
    yaml_event_t event;
    struct interner *anchor_names;
    VEC(struct anchor) anchors;
    size_t nodes;
};

struct error *document_error(const struct node *at, const char *format, ...) {
    AUTO_FREE char *message = FORMATTED(format);
    return error_new("%s:%u:%u: %s", at->file, at->line, at->column, message);
}

static struct node *node_at(struct builder *builder, yaml_mark_t mark) {
    struct node *node = arena_one(builder->arena, struct node);
    *node = (struct node){.text = "",
                          .file = builder->file,
                          .source = builder->source,
                          .line = (unsigned)mark.line + 1,
                          .column = (unsigned)mark.column + 1};
    return node;
}

/* What pasting brings along is hard to see, and libyaml's words for it name something else. */
static const char *pasting_hint(struct bytes source) {
    return bytes_contains(source, "\xc2\xa0") ? "; the file has a no-break space, which YAML takes for a letter"
           : bytes_contains(source, "\n\t")   ? "; indent with spaces, not tabs"
           : bytes_starts_with(source, "```") ? "; take out the lines with ```"
                                              : "";
}

static struct error *advance(struct builder *builder) {
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return NULL;
    const yaml_parser_t *parser = &builder->parser;
    if (parser->error == YAML_READER_ERROR)
        return error_new("%s: %s at byte %zu; save the file as UTF-8", builder->file, parser->problem,
                         parser->problem_offset);
    return document_error(node_at(builder, parser->problem_mark), "this is not valid YAML: %s%s%s%s", parser->problem,
                          parser->context ? " " : "", parser->context ? parser->context : "",
                          pasting_hint(builder->source));
}

static struct error *build(struct builder *builder, size_t depth, struct node **node);

static struct error *split_pairs(struct arena *arena, struct node *map) {
    AUTO(interner) seen = interner_new();
    map->count /= 2;
    map->keys = arena_array(arena, struct node *, map->count);
    for (size_t i = 0; i < map->count; i++) {
        struct node *key = map->keys[i] = map->items[2 * i];
        map->items[i] = map->items[2 * i + 1];
        if (key->type != NODE_SCALAR)
            return document_error(key, "a key must be a single word; put quotes around text that starts with \"{\"");
        if (interner_add(seen, bytes_of(key->text)) != i)
            return document_error(key, "\"%s\" is given twice", key->text);
    }
    return NULL;
}

static struct error *build_children(struct builder *builder, size_t depth, struct node *parent) {
    AUTO_VEC(struct node *) children = {0};
    for (;;) {
        struct error *err = advance(builder);
        if (err)
            return err;
        if (builder->event.type == YAML_SEQUENCE_END_EVENT || builder->event.type == YAML_MAPPING_END_EVENT)
            break;
        struct node *child = NULL;
        if ((err = build(builder, depth + 1, &child)))
            return err;
        vec_push(&children, child);
    }
    parent->count = children.count;
    parent->items = arena_array(builder->arena, struct node *, children.count);
    for (size_t i = 0; i < children.count; i++)
        parent->items[i] = children.items[i];
    return parent->type == NODE_MAP ? split_pairs(builder->arena, parent) : NULL;
}

static struct error *follow_alias(struct builder *builder, struct node **node) {
    const char *name = (const char *)builder->event.data.alias.anchor;
    uint32_t id = interner_find(builder->anchor_names, bytes_of(name));
    if (id >= builder->anchors.count)
        return document_error(*node, "no anchor &%s stands before this; put quotes around text that starts with \"*\"",
                              name);
    builder->nodes += builder->anchors.items[id].weight;
    *node = builder->anchors.items[id].node;
    return NULL;
}

static struct error *check_limits(const struct builder *builder, size_t depth) {
    if (depth > limit_value(LIMIT_ON_YAML_DEPTH))
        return limit_error(LIMIT_ON_YAML_DEPTH, "this is nested too deeply");
    if (builder->nodes > limit_value(LIMIT_ON_YAML_VALUES))
        return limit_error(LIMIT_ON_YAML_VALUES, "with its aliases written out, the file has too many values");
    return NULL;
}

/* Builds the node that starts at the current event. */
static struct error *build(struct builder *builder, size_t depth, struct node **node) {
    const yaml_event_t *event = &builder->event;
    *node = node_at(builder, event->start_mark);
    size_t nodes_before = builder->nodes++;
    AUTO(error) refusal = check_limits(builder, depth);
    if (refusal)
        return document_error(*node, "%s", error_message(refusal));
    if (event->type == YAML_ALIAS_EVENT)
        return follow_alias(builder, node);

    bool scalar = event->type == YAML_SCALAR_EVENT;
    bool map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *name = scalar ? event->data.scalar.anchor
                              : map  ? event->data.mapping_start.anchor
                                     : event->data.sequence_start.anchor;
    const char *anchor = name ? arena_copy(builder->arena, bytes_of((const char *)name)) : NULL;
    struct error *err = NULL;
    if (scalar) {
        (*node)->text = arena_copy(builder->arena, bytes_of((const char *)event->data.scalar.value));
        builder->nodes += event->data.scalar.length / LIMIT_YAML_WORD;
        (*node)->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    } else {
        (*node)->type = map ? NODE_MAP : NODE_LIST;
        err = build_children(builder, depth, *node);
    }
    if (anchor)
        *vec_at(&builder->anchors, interner_add(builder->anchor_names, bytes_of(anchor))) =
            (struct anchor){*node, builder->nodes - nodes_before};
    return err;
}

static struct error *build_root(struct builder *builder, struct node **root) {
    *root = NULL;
    while (builder->event.type != YAML_STREAM_END_EVENT) {
        struct error *err = advance(builder);
        if (!err && builder->event.type == YAML_DOCUMENT_START_EVENT) {
            struct node *document = NULL;
            if ((err = advance(builder)) || (err = build(builder, 0, &document)))
                return err;
            if (document->type == NODE_SCALAR && !*document->text)
                continue;
            if (*root)
                return document_error(document, "a second document starts here; give each its own file");
            *root = document;
        }
        if (err)
            return err;
    }
    if (!*root) {
        *root = node_at(builder, (yaml_mark_t){0});
        (*root)->type = NODE_MAP;
    }
    return NULL;
}

struct error *document_parse(struct arena *arena, const char *file, struct bytes content, struct node **root) {
    AUTO(interner) anchor_names = interner_new();
    struct builder builder = {.arena = arena, .file = arena_copy(arena, bytes_of(file)), .anchor_names = anchor_names};
    builder.source = (struct bytes){arena_copy(arena, content), content.length};
    alloc_check(yaml_parser_initialize(&builder.parser) ? &builder : NULL);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)content.data, content.length);
    struct error *err = build_root(&builder, root);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    vec_free(&builder.anchors);
    return err;
}

struct error *document_load(struct arena *arena, const char *path, struct node **root) {
    AUTO(stream) in = NULL;
    struct bytes content;
    struct error *err = stream_open(path, &in);
    if (err || (err = error_wrap(limit_read_rest(LIMIT_ON_YAML_SIZE, in, &content), "%s", path)))
        return err;
    return document_parse(arena, path, content, root);
}

struct node *document_get(const struct node *map, const char *key) {
    for (size_t i = 0; map && map->type == NODE_MAP && i < map->count; i++)
        if (strcmp(map->keys[i]->text, key) == 0)
            return map->items[i];
    return NULL;
}

const char *document_text(const struct node *map, const char *key) {
    const struct node *value = document_get(map, key);
    return value && value->type == NODE_SCALAR ? value->text : NULL;
}

size_t document_count(const struct node *list) {
    if (!list || (list->type == NODE_SCALAR && !*list->text && !list->quoted))
        return 0;
    return list->type == NODE_LIST ? list->count : 1;
}

const struct node *document_item(const struct node *list, size_t index) {
    return list->type == NODE_LIST ? list->items[index] : list;
}

struct node document_within(const struct node *scalar, size_t offset) {
    struct node place = *scalar;
    struct bytes rest = scalar->source;
    for (unsigned line = 1; line < scalar->line; line++)
        bytes_cut(&rest, '\n');
    for (unsigned column = 1; column < scalar->column && rest.length; column++)
        text_next(&rest);
    /* Quoting and folding only add to the text, so follow it through the source by its visible characters. */
    for (struct bytes text = bytes_trim(bytes_of(scalar->text)); text.length && rest.length;) {
        struct bytes ahead = text;
        uint32_t character = text_next(&rest);
        if (character == text_next(&ahead)) {
            if ((size_t)(text.data - scalar->text) >= offset)
                return place;
            text = bytes_trim(ahead);
        }
        place.line += character == '\n';
        place.column = character == '\n' ? 1 : place.column + 1;
    }
    return rest.length || offset >= strlen(scalar->text) ? place : *scalar;
}

struct error *document_expect(const struct node *node, enum node_type type) {
    static const char *const names[] = {"a single value", "a list", "keys with values"};
    if (node->type == type)
        return NULL;
    return document_error(node, "expected %s, but found %s%s", names[type], names[node->type],
                          type == NODE_SCALAR ? "; put quotes around text that starts with \"{\" or has \": \" in it"
                                              : "");
}

struct error *document_boolean(const struct node *node, bool *value) {
    *value = strcmp(node->text, "true") == 0;
    return *value || strcmp(node->text, "false") == 0 ? NULL : document_error(node, "expected true or false");
}

struct error *document_check_keys(const struct node *map, const char *const *allowed) {
    if (map->type != NODE_MAP)
        return document_expect(map, NODE_MAP);
    for (size_t i = 0; i < map->count; i++) {
        struct text_guess guess = {.typed = map->keys[i]->text};
        const char *const *key = allowed;
        while (*key && strcmp(*key, guess.typed) != 0)
            key++;
        if (*key)
            continue;
        AUTO_BUFFER choices = {0};
        for (key = allowed; *key; key++) {
            text_guess_offer(&guess, *key);
            buffer_printf(&choices, "%s%s", key == allowed ? "" : ", ", *key);
        }
        if (guess.best)
            return document_error(map->keys[i], "unknown key \"%s\"; did you mean \"%s\"?", guess.typed, guess.best);
        return document_error(map->keys[i], "unknown key \"%s\"; the keys here are %s", guess.typed,
                              buffer_text(&choices));
    }
    return NULL;
}
