#include "facts/stacks/weights.h"

const char *const frame_feature_names[] = {
    [FEATURE_COVERAGE] = "coverage",
    [FEATURE_DEPTH] = "depth",
    [FEATURE_HEIGHT] = "height",
    [FEATURE_HANDLER] = "handler",
    [FEATURE_ROUTED] = "routed",
    [FEATURE_INTERFACE] = "interface",
    [FEATURE_FRAMEWORK] = "framework",
    [FEATURE_SWITCH_CASE] = "switch_case",
    [FEATURE_AFTER_WRAPPER] = "after_wrapper",
    [FEATURE_IN_HANDLER] = "in_handler",
    [FEATURE_ROUTES] = "routes",
    [FEATURE_WRAPPER] = "wrapper",
    [FEATURE_PASSES_REQUEST] = "passes_request",
    [FEATURE_FORWARDS] = "forwards",
    [FEATURE_LOOP] = "loop",
    [FEATURE_LAYER] = "layer",
    [FEATURE_SPREADS] = "spreads",
    [FEATURE_SHARED] = "shared",
    [FEATURE_SHARED_PACKAGE] = "shared_package",
    [FEATURE_DEPENDENCY] = "dependency",
    [FEATURE_INLINED] = "inlined",
    [FRAME_FEATURE_COUNT] = NULL,
};

const char *const holder_feature_names[] = {
    [HOLDER_PAST_WAIT] = "past_wait",
    [HOLDER_UNLOCKS] = "unlocks",
    [HOLDER_SAME_OBJECT] = "same_object",
    [HOLDER_OTHER_OBJECT] = "other_object",
    [HOLDER_SAME_TYPE] = "same_type",
    [HOLDER_SAME_PACKAGE] = "same_package",
    [HOLDER_KEEPS_HANDLE] = "keeps_handle",
    [HOLDER_CHILD] = "child",
    [HOLDER_PARENT] = "parent",
    [HOLDER_WAITER] = "waiter",
    [HOLDER_BUSY] = "busy",
    [HOLDER_IDLE] = "idle",
    [HOLDER_HANDLER] = "handler",
    [HOLDER_SAME_AGE] = "same_age",
    [HOLDER_YOUNGER] = "younger",
    [HOLDER_CROWD] = "crowd",
    [HOLDER_FEATURE_COUNT] = NULL,
};

#define SETTING(name) \
    { #name, offsetof(struct weights, name) }
#define TREND_SETTING(name) \
    { #name, offsetof(struct weights, trend.name) }

static const struct {
    const char *name;
    size_t offset;
} settings[] = {
    SETTING(runner_up_margin),    SETTING(min_dispatch),         SETTING(majority),
    SETTING(min_layer_share),     SETTING(min_spread_callees),   SETTING(max_loop_depth),
    SETTING(min_truncated_depth), SETTING(min_holder_score),     SETTING(min_queue),
    SETTING(max_object_bytes),    SETTING(same_age_seconds),     SETTING(max_holder_checks),
    SETTING(max_snapshots),       SETTING(spread_bins),          SETTING(min_bin_share),
    SETTING(min_rate_ratio),      SETTING(min_kept_share),       SETTING(max_similar_lines),
    SETTING(max_chain),           SETTING(min_line_share),       SETTING(onset_share),
    SETTING(active_window_share), TREND_SETTING(min_rising),     TREND_SETTING(min_leaping),
    TREND_SETTING(min_recent),    TREND_SETTING(min_of_peak),    TREND_SETTING(step_error),
    TREND_SETTING(step_slack),    TREND_SETTING(max_step_ratio),
};

static struct error *read_number(const struct yaml_node *node, double *number) {
    struct bytes rest = bytes_of(node->text);
    bool negative = bytes_consume(&rest, "-");
    enum value_kind type;
    if (!value_consume(&rest, number, &type) || rest.length)
        return yaml_error(node, "expected a number, such as 1.5, -2 or 70%%");
    if (negative)
        *number = -*number;
    return NULL;
}

/* `map` may be NULL. `numbers` has an element for each of `names`. */
static struct error *read_features(const struct yaml_node *map, const char *const *names, double *numbers) {
    if (!map)
        return NULL;
    struct error *err = yaml_check_keys(map, names);
    for (size_t i = 0; !err && names[i]; i++) {
        const struct yaml_node *node = yaml_get(map, names[i]);
        if (node)
            err = read_number(node, &numbers[i]);
    }
    return err;
}

static struct error *read_setting(const struct yaml_node *node, double *number) {
    struct error *err = read_number(node, number);
    if (err)
        return err;
    if (*number <= 0 || *number > UINT32_MAX)
        return yaml_error(node, "this must be above 0, and at most %u", UINT32_MAX);
    return NULL;
}

static struct error *read_settings(struct weights *weights, const struct yaml_node *map) {
    if (!map)
        return NULL;
    const char *names[COUNT_OF(settings) + 1] = {NULL};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        names[i] = settings[i].name;
    struct error *err = yaml_check_keys(map, names);
    for (size_t i = 0; !err && names[i]; i++) {
        const struct yaml_node *node = yaml_get(map, names[i]);
        if (node)
            err = read_setting(node, (double *)(void *)((char *)weights + settings[i].offset));
    }
    return err;
}

struct error *weights_add(struct weights *weights, const struct yaml_node *map) {
    static const char *const purposes[] = {"operation", "wait", "allocation"};
    static const char *const classes[] = {"lock_holder", "queue_holder"};
    struct error *err = yaml_check_keys(
        map, (const char *const[]){purposes[0], purposes[1], purposes[2], classes[0], classes[1], "settings", NULL});
    for (size_t i = 0; !err && i < PURPOSE_COUNT; i++)
        err = read_features(yaml_get(map, purposes[i]), frame_feature_names, weights->frame[i]);
    for (size_t i = 0; !err && i < RESOURCE_CLASS_COUNT; i++)
        err = read_features(yaml_get(map, classes[i]), holder_feature_names, weights->holder[i]);
    if (err)
        return err;
    return read_settings(weights, yaml_get(map, "settings"));
}

void weights_explain(struct buffer *out, const char *const *names, const double *weights, const double *features) {
    size_t start = out->length;
    for (size_t i = 0; names[i]; i++) {
        double points = weights[i] * features[i];
        if (points != 0)
            buffer_printf(out, "%s%s %+.1f", out->length == start ? " (" : ", ", names[i], points);
    }
    if (out->length > start)
        buffer_add_text(out, ")");
}
