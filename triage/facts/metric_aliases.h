/* Common metric names, such as "rss", and what each product calls them: `metrics` in the rule files.
 * rules/metrics.yaml describes the keys. */
#pragma once

#include "parse/yaml.h"

/* One place to find a metric: the series with a name, or a number in timed records. */
struct metric_source {
    const char *name; /* may contain the wildcard * */
    const char *record, *path;
    double scale;
    bool counter; /* treat it as a counter, whatever type its source gives it */
    bool sparse;  /* the product omits it until it has counted something */
    const struct metric_source *next;
};

/* A zeroed one is empty. */
struct metric_aliases {
    struct metric_alias *entries;
};

/* Adds one file's `metrics`, which are borrowed. Its sources go before the earlier files'. */
struct error *metric_aliases_add(struct metric_aliases *aliases, struct arena *arena, const struct yaml_node *metrics)
    MUST_USE;

/* The sources of a common name, in the order to try them. Returns NULL for any other name. */
const struct metric_source *metric_aliases_find(const struct metric_aliases *aliases, const char *name);
