/* The options of all view commands, and the bundles that they have loaded. */
#pragma once

#include "commands/core/input.h"
#include "views/bundle/goroutine_groups.h"
#include "views/profile/call_stats.h"
#include "views/select/sample_filter.h"
#include "views/select/selection.h"

struct rulebook;

/* All views share one struct, so that the shell can keep settings from one command to the next. */
struct view_settings {
    struct input_settings input;
    const char *output;
    int format; /* an index into the view's own formats; 0 is the default, which is usually text */
    struct flag_count limit;
    bool full_names;

    /* Which profile is shown. */
    struct selection selection;
    const char *base, *diff_base; /* an input, or "@" and one of the bundle's own snapshots */
    struct sample_filter_options filters;
    const char *pattern; /* the REGEX after the inputs */

    /* top, tree, list, flame and graph */
    enum granularity granularity;
    bool cum, inverted;
    const char *node_fraction, *edge_fraction;
    const char *image_format;
    struct string_list sources;

    /* goroutines */
    const char *state;
    enum goroutine_groups_order order;
    struct flag_count depth;
    bool dumps;

    /* logs */
    int level; /* an enum log_level */
    bool templates;

    const struct rulebook *book; /* set if the view needs rules */
};

struct view_session {
    struct bundle *bundle;
    struct bundle *base; /* the last --base input, which the shell reuses */
    char *base_path;
    bool interactive;
};
