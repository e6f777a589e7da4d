#include "engine/testing/fixture_values.h"

#include <math.h>

static bool parse_single_amount(struct bytes text, double *number, enum value_kind *type) {
    text = bytes_trim(text);
    bool negative = bytes_consume(&text, "-");
    if (!bytes_to_double(text, number)) {
        bool has_unit = value_consume(&text, number, type);
        if (!has_unit || text.length > 0)
            return false;
    }
    if (negative)
        *number = -*number;
    return isfinite(*number);
}

bool fixture_parse_amount(const struct rule_fixture *fixture, const char *text, size_t snapshot, double *number,
                          enum value_kind *type) {
    struct bytes whole = bytes_of(text);
    ptrdiff_t dots = bytes_find(whole, "..");
    *type = TYPE_NUMBER;
    if (dots < 0)
        return parse_single_amount(whole, number, type);
    double last = 0;
    if (!parse_single_amount(bytes_prefix(whole, (size_t)dots), number, type))
        return false;
    if (!parse_single_amount(bytes_skip(whole, (size_t)dots + 2), &last, type))
        return false;
    *number += (last - *number) * (double)snapshot / (double)MAX(fixture->snapshots - 1, 1);
    return isfinite(*number);
}

struct error *fixture_snapshot_item(const struct rule_fixture *fixture, const struct yaml_node *list, size_t snapshot,
                                    const struct yaml_node **item) {
    if (list->type != YAML_LIST || list->count != fixture->snapshots)
        return yaml_error(list, "expected a list with a value for each of the %zu snapshots; `snapshots` sets how many",
                          fixture->snapshots);
    *item = list->items[snapshot];
    return NULL;
}

struct error *fixture_read_amount(const struct rule_fixture *fixture, const struct yaml_node *node, size_t snapshot,
                                  enum value_kind wanted, double *number) {
    *number = NAN;
    if (node->type == YAML_LIST) {
        struct error *err = fixture_snapshot_item(fixture, node, snapshot, &node);
        if (err)
            return err;
    }
    if (strcmp(node->text, "_") == 0)
        return NULL;
    enum value_kind type = TYPE_NUMBER;
    bool parsed = fixture_parse_amount(fixture, node->text, snapshot, number, &type);
    if (parsed && (*number == 0 || value_units_agree(type, wanted)))
        return NULL;
    const char *example = "25";
    if (wanted == TYPE_BYTES)
        example = "64MiB";
    else if (wanted == TYPE_SECONDS)
        example = "90s";
    return yaml_error(node, "expected an amount such as %s, a range such as 0..%s, or a list of amounts", example,
                      example);
}

struct error *fixture_read_count(const struct yaml_node *node, size_t max, size_t *count) {
    if (!node)
        return NULL;
    int64_t number = 0;
    if (!bytes_to_int(bytes_of(node->text), &number) || number < 1 || (uint64_t)number > max)
        return yaml_error(node, "expected a number from 1 to %zu", max);
    *count = (size_t)number;
    return NULL;
}
