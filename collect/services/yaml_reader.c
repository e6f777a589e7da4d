#include "services/yaml_reader.h"

#include "base/buffer.h"

void yaml_reader_fail(struct yaml_reader *in, struct error *err) {
    if (!in->error)
        in->error = err;
    else if (err)
        error_free(err);
}

bool yaml_reader_map(struct yaml_reader *in, const struct yaml_node *map, const char *const *keys) {
    if (map)
        yaml_reader_fail(in, yaml_check_keys(map, keys));
    return map && !in->error;
}

const struct yaml_node *yaml_reader_required(struct yaml_reader *in, const struct yaml_node *map, const char *key) {
    const struct yaml_node *node = yaml_get(map, key);
    if (!node)
        yaml_reader_fail(in, yaml_error(map, "\"%s\" is missing here", key));
    return node;
}

const char *yaml_reader_text(struct yaml_reader *in, const struct yaml_node *node) {
    if (!node)
        return NULL;
    yaml_reader_fail(in, yaml_expect(node, YAML_SCALAR));
    return node->text;
}

const char *yaml_reader_matching(struct yaml_reader *in, const struct yaml_node *node, const char *pattern,
                                 const char *description) {
    const char *text = yaml_reader_text(in, node);
    if (!text)
        return NULL;
    AUTO(regex) regex = regex_must_compile(pattern);
    if (!regex_matches(regex, bytes_of(text)))
        yaml_reader_fail(in, yaml_error(node, "expected %s", description));
    return text;
}

bool yaml_reader_boolean(struct yaml_reader *in, const struct yaml_node *node) {
    bool value = false;
    if (node)
        yaml_reader_fail(in, yaml_boolean(node, &value));
    return value;
}

int64_t yaml_reader_number(struct yaml_reader *in, const struct yaml_node *node, int64_t min, int64_t max,
                           int64_t default_value) {
    int64_t number = default_value;
    if (!node)
        return number;
    bool is_number = bytes_to_int(bytes_of(node->text), &number);
    if (!is_number || number < min || number > max)
        yaml_reader_fail(in, yaml_error(node, "expected a number from %lld to %lld", (long long)min, (long long)max));
    return number;
}

size_t yaml_reader_choice(struct yaml_reader *in, const struct yaml_node *node, const char *const *choices) {
    if (!node)
        return 0;
    AUTO_BUFFER listed = {0};
    for (size_t i = 0; choices[i]; i++) {
        if (strcmp(node->text, choices[i]) == 0)
            return i;
        if (i > 0)
            buffer_add_text(&listed, choices[i + 1] ? ", " : " or ");
        buffer_add_text(&listed, choices[i]);
    }
    yaml_reader_fail(in, yaml_error(node, "expected %s", buffer_text(&listed)));
    return 0;
}

struct regex *yaml_reader_regex(struct yaml_reader *in, const struct yaml_node *node) {
    const char *pattern = yaml_reader_text(in, node);
    if (!pattern)
        return NULL;
    struct regex *regex = NULL;
    AUTO(error) err = regex_compile_in(in->arena, pattern, &regex);
    if (err)
        yaml_reader_fail(in, yaml_error(node, "%s", error_message(err)));
    return regex;
}
