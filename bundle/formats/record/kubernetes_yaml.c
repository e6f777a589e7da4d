#include "formats/record/kubernetes_yaml.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/limit.h"
#include "formats/record/json_record.h"
#include "formats/record/kubernetes.h"
#include "parse/yaml.h"

/* Kubernetes writes no aliases. A few are allowed, for files that a script has rewritten. */
enum { MAX_ALIAS_EXPANSION = 4 };

struct kubernetes_yaml_reader {
    cJSON *objects;
    size_t kept_bytes;
    size_t lines;           /* before the current one */
    struct buffer document; /* the current document, without its `items` */
    struct buffer item;     /* the current one of those */
    bool in_items;
    size_t item_indent;
    struct error *error; /* the first */
};

static size_t indent_of(struct bytes line) {
    size_t indent = 0;
    while (indent < line.length && line.data[indent] == ' ')
        indent++;
    return indent;
}

/* The API's keys start in lower case, unlike a log's "ERROR:". */
static bool is_top_level_key(struct bytes line) {
    struct bytes key = bytes_word(&line);
    return key.length > 1 && islower((unsigned char)key.data[0]) && bytes_ends_with(key, ":");
}

/* Output that was pasted into a ticket or a chat is often inside a Markdown code block. */
static bool is_code_fence(struct bytes line) {
    return bytes_starts_with(line, "```");
}

static int kubernetes_yaml_bid(struct bytes head) {
    if (is_code_fence(head))
        bytes_cut(&head, '\n');
    bytes_consume(&head, "---\n");
    if (!bytes_starts_with(head, "apiVersion: ") && !bytes_starts_with(head, "kind: ") &&
        !bytes_starts_with(head, "items:"))
        return BID_NO;
    if (!bytes_contains(head, "metadata:"))
        return BID_NO;
    /* An object that was pasted before a log must not hide the log. */
    head = bytes_prefix(head, (size_t)(bytes_find_last(head, '\n') + 1));
    while (head.length) {
        struct bytes line = bytes_cut(&head, '\n');
        if (line.length && !strchr(" -#", line.data[0]) && !is_top_level_key(line) && !is_code_fence(line))
            return BID_NO;
    }
    return BID_CERTAIN;
}

static cJSON *scalar_to_json(const struct yaml_node *node) {
    struct bytes text = bytes_of(node->text);
    if (node->quoted)
        return json_new_text(text);
    if (bytes_is(text, "true") || bytes_is(text, "false"))
        return alloc_check(cJSON_CreateBool(bytes_is(text, "true")));
    if (text.length == 0 || bytes_is(text, "null"))
        return alloc_check(cJSON_CreateNull());
    int64_t number = 0;
    if (bytes_to_int(text, &number))
        return alloc_check(cJSON_CreateNumber((double)number));
    return json_new_text(text);
}

static cJSON *to_json(const struct yaml_node *node) {
    if (node->type == YAML_SCALAR)
        return scalar_to_json(node);
    if (node->type == YAML_LIST) {
        cJSON *array = alloc_check(cJSON_CreateArray());
        for (size_t i = 0; i < node->count; i++)
            cJSON_AddItemToArray(array, to_json(node->items[i]));
        return array;
    }
    cJSON *object = alloc_check(cJSON_CreateObject());
    for (size_t i = 0; i < node->count; i++)
        cJSON_AddItemToObject(object, node->keys[i]->text, to_json(node->items[i]));
    return object;
}

/* About the size of the node's text, with each alias written out. */
static size_t expanded_size(const struct yaml_node *node) {
    size_t size = strlen(node->text) + 1;
    for (size_t i = 0; i < node->count; i++) {
        if (node->type == YAML_MAP)
            size += expanded_size(node->keys[i]);
        size += expanded_size(node->items[i]);
    }
    return size;
}

static bool may_be_pod_or_event(struct bytes text) {
    if (bytes_contains(text, "involvedObject:") || bytes_contains(text, "regarding:"))
        return true;
    return bytes_contains(text, "containers:") && bytes_contains(text, "status:");
}

static struct error *parse_object(struct kubernetes_yaml_reader *reader, struct bytes text) {
    if (text.length > limit_value(LIMIT_YAML_SIZE))
        return limit_error(LIMIT_YAML_SIZE, "an object that is too large was skipped");
    if (!may_be_pod_or_event(text))
        return NULL;
    if (reader->kept_bytes > limit_value(LIMIT_JSON_SIZE))
        return limit_error(LIMIT_JSON_SIZE, "it lists too many pods and events, and the rest were skipped");
    AUTO(arena) scratch = arena_new();
    struct yaml_node *root = NULL;
    AUTO(error) err = yaml_parse(scratch, "", text, &root);
    if (err)
        return error_new("the object that ends at line %zu is not valid YAML, and was skipped", reader->lines);
    size_t size = expanded_size(root);
    if (size > MAX_ALIAS_EXPANSION * text.length)
        return error_new("the object that ends at line %zu has too many aliases, and was skipped", reader->lines);
    if (root->type == YAML_LIST && root->count == 1)
        root = root->items[0];
    AUTO(cJSON) json = to_json(root);
    AUTO_FREE kubernetes_objects found = kubernetes_find_objects(json);
    if (found.count == 0)
        return NULL;
    reader->kept_bytes += size;
    cJSON_AddItemToArray(reader->objects, TAKE(json));
    return NULL;
}

/* Parses the object in `text`, and empties that. */
static void finish_object(struct kubernetes_yaml_reader *reader, struct buffer *text) {
    if (text->length == 0)
        return;
    struct error *err = parse_object(reader, buffer_bytes(text));
    if (reader->error)
        error_free(err);
    else
        reader->error = err;
    buffer_set_length(text, 0);
}

static void append_line(struct buffer *text, struct bytes line) {
    if (text->length > limit_value(LIMIT_YAML_SIZE))
        return;
    buffer_add(text, line);
    buffer_add_byte(text, '\n');
}

static void add_item_line(struct kubernetes_yaml_reader *reader, struct bytes line) {
    size_t indent = indent_of(line);
    bool has_dash = bytes_starts_with(bytes_skip(line, indent), "- ");
    if (has_dash && (reader->item.length == 0 || indent <= reader->item_indent)) {
        finish_object(reader, &reader->item);
        reader->item_indent = indent;
    }
    if (has_dash || reader->item.length)
        append_line(&reader->item, line);
}

static void add_line(struct kubernetes_yaml_reader *reader, struct bytes line) {
    bool is_separator = bytes_starts_with(line, "---") || is_code_fence(line);
    bool is_key = indent_of(line) == 0 && is_top_level_key(line);
    if (is_separator || is_key) {
        finish_object(reader, &reader->item);
        reader->in_items = bytes_is(bytes_trim(line), "items:");
    }
    if (is_separator)
        finish_object(reader, &reader->document);
    else if (!reader->in_items)
        append_line(&reader->document, line);
    else if (!is_key)
        add_item_line(reader, line);
}

static struct error *kubernetes_yaml_read(struct stream *in, struct sink *sink) {
    struct kubernetes_yaml_reader reader = {.objects = alloc_check(cJSON_CreateArray())};
    for (struct bytes line; stream_line(in, &line); reader.lines++)
        add_line(&reader, line);
    finish_object(&reader, &reader.item);
    finish_object(&reader, &reader.document);
    buffer_free(&reader.item);
    buffer_free(&reader.document);
    if (reader.objects->child) {
        json_record_add(sink, reader.objects);
    } else {
        cJSON_Delete(reader.objects);
        sink->note = "it lists no pod or event";
    }
    return reader.error ? reader.error : stream_error(in);
}

const struct format kubernetes_yaml_format = {
    .name = "Kubernetes YAML",
    .bid = kubernetes_yaml_bid,
    .read = kubernetes_yaml_read,
    .shapes = SHAPE_RECORDS,
};
