/* What each product calls the things that rules ask about, as the `metrics` and `requests` of rule files say.
 * rules/metrics.yaml describes the keys. */
#pragma once

#include "facts/event_sources.h"
#include "parse/regex.h"
#include "parse/yaml.h"

/* One way to a metric: series by name, or a number in timed records. */
struct metric_source {
    const char *name; /* may have * in it */
    const char *record, *path;
    double scale;
    bool counter; /* it only rises, whatever its source says */
    bool sparse;  /* the product leaves it out until it has counted something */
    const struct metric_source *next;
};

/* Counters of the time spent on each endpoint. */
struct request_metric {
    const char *seconds, *count;    /* series' names */
    const struct yaml_node *labels; /* whose values name the endpoint */
    const struct request_metric *next;
};

/* A record that lists the requests in flight. */
struct request_record {
    const char *record, *list, *method, *url, *client;
    const struct request_record *next;
};

struct metric_alias;

/* A zeroed one is empty. It borrows the nodes that it is given. */
struct metric_aliases {
    struct metric_alias *entries;
    const struct request_metric *request_metrics;
    const struct request_record *request_records;
    const struct event_source *event_sources;
    const struct yaml_node *status_labels; /* the labels that may hold a request's status; or NULL */
    struct regex *failed_status;           /* the statuses that are the server's errors; or NULL */
    struct regex *capture_urls;            /* the URLs that a capture asks for; or NULL */
};

struct error *metric_aliases_add(struct metric_aliases *glossary, struct arena *arena, const struct yaml_node *metrics)
    MUST_USE;
struct error *request_sources_add(struct metric_aliases *glossary, struct arena *arena,
                                  const struct yaml_node *requests) MUST_USE;

/* The sources of a common name, to be tried in order; NULL if it is no such name. */
const struct metric_source *metric_aliases_find(const struct metric_aliases *glossary, const char *name);
