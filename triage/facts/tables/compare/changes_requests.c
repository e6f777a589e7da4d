/* Requests in both runs, by their mean latency. */
#include <math.h>

#include "facts/tables/compare/changes.h"
#include "facts/tables/requests.h"
#include "facts/tables/tables.h"

/* The variance of the mean latency. The standard deviation is taken to be at least the mean, as in an exponential
 * distribution. */
static double variance_of(const struct request_row *request) {
    const double deviations_to_p99 = 2.33;
    double deviation = fmax(request->latency, (request->p99 - request->p50) / deviations_to_p99);
    return deviation * deviation / request->count;
}

static void add_run(struct changes *changes, struct facts *facts, enum compared_run run) {
    const struct rows *rows = facts_rows(facts, &requests_table.schema);
    for (size_t i = 0; i < rows->count; i++) {
        const struct request_row *request = schema_row(rows, &requests_table.schema, i);
        if (!(request->latency > 0) || !(request->count > 0))
            continue;
        struct change_row *row = vec_at(&changes->rows, changes_find(changes, bytes_of(request->request)));
        row->runs[run] = (struct estimate){.level = request->latency, .variance = variance_of(request)};
        row->seen[run] = true;
        if (run == RUN_AFTER && row->seen[RUN_BEFORE]) {
            row->name = request->request;
            row->file = request->file;
            /* Little's law. */
            row->count = request->rate * (request->latency - row->runs[RUN_BEFORE].level);
        }
    }
}

static struct rows make_requests(struct facts *facts) {
    const char *missing = changes_missing_reason(facts, &requests_table.schema);
    if (missing)
        return (struct rows){.missing = missing};
    struct changes changes = {0};
    for (enum compared_run run = 0; run < RUN_COUNT; run++)
        add_run(&changes, changes_facts_of(facts, run), run);
    return changes_finish(facts, &changes);
}

static const struct schema_column columns[] = {
    COLUMN(change_row, name, TYPE_TEXT, "the method and the URL's pattern"),
    CHANGE_COLUMNS(TYPE_SECONDS, "its mean latency"),
    CHANGE_COLUMN("more_in_flight", count, TYPE_NUMBER, "how many more are being served at a time for that change"),
    {0},
};

const struct fact_table changes_requests_table = {
    .schema = {"changes.requests", "requests by latency, against the baseline", sizeof(struct change_row), columns},
    .make = make_requests,
};
