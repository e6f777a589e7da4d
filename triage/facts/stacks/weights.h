/* The weights and thresholds that the measuring code uses, from `weights` in the rule files. rules/weights.yaml
 * explains each. */
#pragma once

#include "expr/trend.h"
#include "parse/yaml.h"

/* What attribution chooses a function for. Each purpose has its own weights. */
enum attribution_purpose {
    PURPOSE_OPERATION,  /* the handler or job that a stack belongs to */
    PURPOSE_WAIT,       /* the function to blame for a wait */
    PURPOSE_ALLOCATION, /* the function to blame for memory or other work */
    PURPOSE_COUNT
};

enum frame_feature {
    FEATURE_COVERAGE,
    FEATURE_DEPTH,
    FEATURE_HEIGHT,
    FEATURE_HANDLER,
    FEATURE_ROUTED,
    FEATURE_INTERFACE,
    FEATURE_FRAMEWORK,
    FEATURE_SWITCH_CASE,
    FEATURE_AFTER_WRAPPER,
    FEATURE_IN_HANDLER,
    FEATURE_ROUTES,
    FEATURE_WRAPPER,
    FEATURE_PASSES_REQUEST,
    FEATURE_FORWARDS,
    FEATURE_LOOP,
    FEATURE_LAYER,
    FEATURE_SPREADS,
    FEATURE_SHARED,
    FEATURE_SHARED_PACKAGE,
    FEATURE_DEPENDENCY,
    FEATURE_INLINED,
    FRAME_FEATURE_COUNT
};

/* What is held. Each class has its own weights. */
enum resource_class { RESOURCE_LOCK, RESOURCE_QUEUE, RESOURCE_CLASS_COUNT };

enum holder_feature {
    HOLDER_PAST_WAIT,
    HOLDER_UNLOCKS,
    HOLDER_SAME_OBJECT,
    HOLDER_OTHER_OBJECT,
    HOLDER_SAME_TYPE,
    HOLDER_SAME_PACKAGE,
    HOLDER_KEEPS_HANDLE,
    HOLDER_CHILD,
    HOLDER_PARENT,
    HOLDER_WAITER,
    HOLDER_BUSY,
    HOLDER_IDLE,
    HOLDER_HANDLER,
    HOLDER_SAME_AGE,
    HOLDER_YOUNGER,
    HOLDER_CROWD,
    HOLDER_FEATURE_COUNT
};

extern const char *const frame_feature_names[];
extern const char *const holder_feature_names[];

struct weights {
    double frame[PURPOSE_COUNT][FRAME_FEATURE_COUNT];
    double holder[RESOURCE_CLASS_COUNT][HOLDER_FEATURE_COUNT];
    struct trend_thresholds trend;

    /* For attribution. */
    double runner_up_margin, min_dispatch, majority, min_layer_share, min_spread_callees;
    double max_loop_depth, min_truncated_depth;
    /* For the wait graph. */
    double min_holder_score, min_queue, max_object_bytes, same_age_seconds, max_holder_checks, max_chain;
    /* For trends and distributions. */
    double max_snapshots, spread_bins, min_bin_share, onset_share, active_window_share;
    /* For heap_lag.h. */
    double min_rate_ratio, min_kept_share, min_line_share;
    /* For the comparison of logs. */
    double max_similar_lines;
};

/* Overrides the values that one file's `weights` gives. */
struct error *weights_add(struct weights *weights, const struct yaml_node *map) MUST_USE;

/* Appends what each feature adds to a score, as in " (routed +2.4, depth -0.3)". `names` ends with NULL. */
void weights_explain(struct buffer *out, const char *const *names, const double *weights, const double *features);
