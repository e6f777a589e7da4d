/* The `requests` view: the requests of several targets in one list. The report's overview uses it too. */
#pragma once

#include "facts/tables/requests.h"
#include "views/display.h"

struct served_request {
    const char *target;
    const struct request_row *row;
};

typedef VEC(struct served_request) served_requests;

/* Adds one target's requests. */
void requests_view_add(served_requests *requests, struct facts *facts);

/* Sorts by total time spent, and then by rate, largest first. */
void requests_view_sort(served_requests *requests);

/* Appends a summary such as "GET /cart, 114/s, p50 3ms, p99 80ms, 2.0% errors, from 10.0.0.7". */
void requests_view_describe(struct buffer *out, const struct request_row *row);

/* Adds the keys of a request in docs/report.schema.json. */
void requests_view_add_json(cJSON *object, const struct served_request *request);

void requests_view_print(const struct display *display, const served_requests *requests, bool with_targets);
