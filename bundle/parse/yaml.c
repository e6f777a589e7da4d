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
    size_t weight; /* the nodes under it */
};

struct yaml_builder {
    struct arena *arena;
    const char *file;
    struct bytes source;
    yaml_parser_t parser;
    yaml_event_t event;
    struct interner *anchor_names;
    VEC(struct yaml_anchor) anchors;
    size_t nodes;
};

struct error *yaml_error(const struct yaml_node *at, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    return error_new("%s:%u:%u: %s", at->file, at->line, at->column, message);
}

static struct yaml_node *node_at(struct yaml_builder *builder, yaml_mark_t mark) {
    struct yaml_node *node = arena_one(builder->arena, struct yaml_node);
    *node = (struct yaml_node){.text = "",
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

static struct error *advance(struct yaml_builder *builder) {
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return NULL;
    const yaml_parser_t *parser = &builder->parser;
    if (parser->error == YAML_READER_ERROR)
        return error_new("%s: %s at byte %zu; save the file as UTF-8", builder->file, parser->problem,
                         parser->problem_offset);
    return yaml_error(node_at(builder, parser->problem_mark), "this is not valid YAML: %s%s%s%s", parser->problem,
                      parser->context ? " " : "", parser->context ? parser->context : "",
                      pasting_hint(builder->source));
}

static struct error *build(struct yaml_builder *builder, size_t depth, struct yaml_node **node);

static struct error *split_pairs(struct arena *arena, struct yaml_node *map) {
    AUTO(interner) seen = interner_new();
    map->count /= 2;
    map->keys = arena_array(arena, struct yaml_node *, map->count);
    for (size_t i = 0; i < map->count; i++) {
        struct yaml_node *key = map->keys[i] = map->items[2 * i];
        map->items[i] = map->items[2 * i + 1];
        if (key->type != YAML_SCALAR)
            return yaml_error(key, "a key must be a single word; put quotes around text that starts with \"{\"");
        if (interner_add(seen, bytes_of(key->text)) != i)
            return yaml_error(key, "\"%s\" is given twice", key->text);
    }
    return NULL;
}

static struct error *build_children(struct yaml_builder *builder, size_t depth, struct yaml_node *parent) {
    AUTO_VEC(struct yaml_node *) children = {0};
    for (;;) {
        struct error *err = advance(builder);
        if (err)
            return err;
        if (builder->event.type == YAML_SEQUENCE_END_EVENT || builder->event.type == YAML_MAPPING_END_EVENT)
            break;
        struct yaml_node *child = NULL;
        if ((err = build(builder, depth + 1, &child)))
            return err;
        vec_push(&children, child);
    }
    parent->count = children.count;
    parent->items = arena_array(builder->arena, struct yaml_node *, children.count);
    for (size_t i = 0; i < children.count; i++)
        parent->items[i] = children.items[i];
    return parent->type == YAML_MAP ? split_pairs(builder->arena, parent) : NULL;
}

static struct error *follow_alias(struct yaml_builder *builder, struct yaml_node **node) {
    const char *name = (const char *)builder->event.data.alias.anchor;
    uint32_t id = interner_find(builder->anchor_names, bytes_of(name));
    if (id >= builder->anchors.count)
        return yaml_error(*node, "no anchor &%s stands before this; put quotes around text that starts with \"*\"",
                          name);
    builder->nodes += builder->anchors.items[id].weight;
    *node = builder->anchors.items[id].node;
    return NULL;
}

static struct error *check_limits(const struct yaml_builder *builder, size_t depth) {
    if (depth > limit_value(LIMIT_YAML_DEPTH))
        return limit_error(LIMIT_YAML_DEPTH, "this is nested too deeply");
    if (builder->nodes > limit_value(LIMIT_YAML_VALUES))
        return limit_error(LIMIT_YAML_VALUES, "with its aliases written out, the file has too many values");
    return NULL;
}

/* Builds the node that starts at the current event. */
static struct error *build(struct yaml_builder *builder, size_t depth, struct yaml_node **node) {
    const yaml_event_t *event = &builder->event;
    *node = node_at(builder, event->start_mark);
    size_t nodes_before = builder->nodes++;
    AUTO(error) refusal = check_limits(builder, depth);
    if (refusal)
        return yaml_error(*node, "%s", error_message(refusal));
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
        builder->nodes += event->data.scalar.length / YAML_BYTES_PER_VALUE;
        (*node)->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    } else {
        (*node)->type = map ? YAML_MAP : YAML_LIST;
        err = build_children(builder, depth, *node);
    }
    if (anchor)
        *vec_at(&builder->anchors, interner_add(builder->anchor_names, bytes_of(anchor))) =
            (struct yaml_anchor){*node, builder->nodes - nodes_before};
    return err;
}

static struct error *build_root(struct yaml_builder *builder, struct yaml_node **root) {
    *root = NULL;
    while (builder->event.type != YAML_STREAM_END_EVENT) {
        struct error *err = advance(builder);
        if (!err && builder->event.type == YAML_DOCUMENT_START_EVENT) {
            struct yaml_node *document = NULL;
            if ((err = advance(builder)) || (err = build(builder, 0, &document)))
                return err;
            if (document->type == YAML_SCALAR && !*document->text)
                continue;
            if (*root)
                return yaml_error(document, "a second document starts here; give each its own file");
            *root = document;
        }
        if (err)
            return err;
    }
    if (!*root) {
        *root = node_at(builder, (yaml_mark_t){0});
        (*root)->type = YAML_MAP;
    }
    return NULL;
}

struct error *yaml_parse(struct arena *arena, const char *file, struct bytes content, struct yaml_node **root) {
    AUTO(interner) anchor_names = interner_new();
    struct yaml_builder builder = {
        .arena = arena, .file = arena_copy(arena, bytes_of(file)), .anchor_names = anchor_names};
    builder.source = (struct bytes){arena_copy(arena, content), content.length};
    alloc_check(yaml_parser_initialize(&builder.parser) ? &builder : NULL);
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)content.data, content.length);
    struct error *err = build_root(&builder, root);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    vec_free(&builder.anchors);
    return err;
}

struct error *yaml_load(struct arena *arena, const char *path, struct yaml_node **root) {
    AUTO(stream) in = NULL;
    struct bytes content;
    struct error *err = stream_open(path, &in);
    if (err || (err = error_wrap(stream_read_all_within(LIMIT_YAML_SIZE, in, &content), "%s", path)))
        return err;
    return yaml_parse(arena, path, content, root);
}

struct yaml_node *yaml_get(const struct yaml_node *map, const char *key) {
    for (size_t i = 0; map && map->type == YAML_MAP && i < map->count; i++)
        if (strcmp(map->keys[i]->text, key) == 0)
            return map->items[i];
    return NULL;
}

const char *yaml_text(const struct yaml_node *map, const char *key) {
    const struct yaml_node *value = yaml_get(map, key);
    return value && value->type == YAML_SCALAR ? value->text : NULL;
}

size_t yaml_count(const struct yaml_node *list) {
    if (!list || (list->type == YAML_SCALAR && !*list->text && !list->quoted))
        return 0;
    return list->type == YAML_LIST ? list->count : 1;
}

const struct yaml_node *yaml_item(const struct yaml_node *list, size_t index) {
    return list->type == YAML_LIST ? list->items[index] : list;
}

struct yaml_node yaml_position_in(const struct yaml_node *scalar, size_t offset) {
    struct yaml_node place = *scalar;
    struct bytes rest = scalar->source;
    for (unsigned line = 1; line < scalar->line; line++)
        bytes_cut(&rest, '\n');
    for (unsigned column = 1; column < scalar->column && rest.length; column++)
        text_next_char(&rest);
    /* Quoting and folding only add to the text, so follow it through the source by its visible characters. */
    for (struct bytes text = bytes_trim(bytes_of(scalar->text)); text.length && rest.length;) {
        struct bytes ahead = text;
        uint32_t character = text_next_char(&rest);
        if (character == text_next_char(&ahead)) {
            if ((size_t)(text.data - scalar->text) >= offset)
                return place;
            text = bytes_trim(ahead);
        }
        place.line += character == '\n';
        place.column = character == '\n' ? 1 : place.column + 1;
    }
    return rest.length || offset >= strlen(scalar->text) ? place : *scalar;
}

struct error *yaml_expect(const struct yaml_node *node, enum yaml_type type) {
    static const char *const names[] = {"a single value", "a list", "keys with values"};
    if (node->type == type)
        return NULL;
    return yaml_error(node, "expected %s, but found %s%s", names[type], names[node->type],
                      type == YAML_SCALAR ? "; put quotes around text that starts with \"{\" or has \": \" in it" : "");
}

struct error *yaml_boolean(const struct yaml_node *node, bool *value) {
    *value = strcmp(node->text, "true") == 0;
    return *value || strcmp(node->text, "false") == 0 ? NULL : yaml_error(node, "expected true or false");
}

struct error *yaml_check_keys(const struct yaml_node *map, const char *const *allowed) {
    if (map->type != YAML_MAP)
        return yaml_expect(map, YAML_MAP);
    for (size_t i = 0; i < map->count; i++) {
        struct text_suggestion guess = {.typed = map->keys[i]->text};
        const char *const *key = allowed;
        while (*key && strcmp(*key, guess.typed) != 0)
            key++;
        if (*key)
            continue;
        AUTO_BUFFER choices = {0};
        for (key = allowed; *key; key++) {
            text_suggestion_consider(&guess, *key);
            buffer_printf(&choices, "%s%s", key == allowed ? "" : ", ", *key);
        }
        if (guess.best)
            return yaml_error(map->keys[i], "unknown key \"%s\"; did you mean \"%s\"?", guess.typed, guess.best);
        return yaml_error(map->keys[i], "unknown key \"%s\"; the keys here are %s", guess.typed, buffer_text(&choices));
    }
    return NULL;
}
