/* Where each product reports the requests that it serves: `requests` in the rule files.
 * rules/metrics.yaml describes the keys. */
#pragma once

#include "parse/regex.h"
#include "parse/yaml.h"

/* A pair of counters for each endpoint: the time spent on its requests, and their number. */
struct request_metric {
    const char *seconds, *count;    /* the names of the series */
    const struct yaml_node *labels; /* the labels whose values name the endpoint */
    const struct request_metric *next;
};

/* A record that lists the requests in flight. All but `record` are paths in it. */
struct request_record {
    const char *record, *list, *method, *url, *client;
    const struct request_record *next;
};

/* A zeroed one is empty. Any member may be NULL. */
struct request_sources {
    const struct request_metric *metrics;
    const struct request_record *records;
    const struct yaml_node *status_labels; /* the labels that may hold a request's status */
    struct regex *failed_status;           /* the statuses that are server errors */
    struct regex *capture_urls;            /* the URLs that a capture itself requests */
};

/* Adds one file's `requests`, which are borrowed. Its sources go before the earlier files'. */
struct error *request_sources_add(struct request_sources *sources, struct arena *arena,
                                  const struct yaml_node *requests) MUST_USE;
