#include "views/bundle/requests_view.h"

#include <math.h>

#include "base/units.h"
#include "facts/tables/tables.h"
#include "views/text/table.h"

static int most_time_first(const void *left, const void *right) {
    const struct served_request *a = left;
    const struct served_request *b = right;
    int order = COMPARE(fmax(b->row->in_flight, 0), fmax(a->row->in_flight, 0));
    if (!order)
        order = COMPARE(fmax(b->row->rate, 0), fmax(a->row->rate, 0));
    if (!order)
        order = strcmp(a->row->request, b->row->request);
    if (order)
        return order;
    return strcmp(a->target, b->target);
}

void requests_view_add(served_requests *requests, struct facts *facts) {
    const struct rows *rows = facts_rows(facts, &requests_table.schema);
    for (size_t i = 0; i < rows->count; i++)
        vec_push(requests, (struct served_request){facts->target->name, schema_row(rows, &requests_table.schema, i)});
}

void requests_view_sort(served_requests *requests) {
    vec_sort(requests, most_time_first);
}

static void add_clients(struct buffer *out, struct texts clients) {
    for (size_t i = 0; i < clients.count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", clients.items[i]);
}

void requests_view_describe(struct buffer *out, const struct request_row *row) {
    buffer_add_text(out, row->request);
    if (isfinite(row->rate))
        buffer_printf(out, ", %s/s", units_number(row->rate).text);
    else if (isfinite(row->in_flight))
        buffer_printf(out, ", %s in flight", units_number(row->in_flight).text);
    if (isfinite(row->p50) && isfinite(row->p99))
        buffer_printf(out, ", p50 %s, p99 %s", units_seconds(row->p50).text, units_seconds(row->p99).text);
    else if (isfinite(row->latency))
        buffer_printf(out, ", mean %s", units_seconds(row->latency).text);
    if (row->error_share > 0)
        buffer_printf(out, ", %s errors", units_percent(row->error_share).text);
    if (row->clients.count)
        buffer_add_text(out, ", from ");
    add_clients(out, row->clients);
}

void requests_view_add_json(cJSON *object, const struct served_request *request) {
    const struct request_row *row = request->row;
    json_add_text(object, "target", request->target);
    json_add_text(object, "request", row->request);
    display_add_measure(object, "rate", row->rate);
    display_add_measure(object, "mean_s", row->latency);
    display_add_measure(object, "p50_s", row->p50);
    display_add_measure(object, "p99_s", row->p99);
    display_add_measure(object, "error_share", row->error_share);
    display_add_measure(object, "in_flight", row->in_flight);
    cJSON *clients = cJSON_AddArrayToObject(object, "clients");
    for (size_t i = 0; i < row->clients.count; i++)
        json_add_text(clients, NULL, row->clients.items[i]);
}

static struct units_text cell(struct units_text (*format)(double), double number) {
    return isfinite(number) ? format(number) : (struct units_text){""};
}

void requests_view_print(const struct display *display, const served_requests *requests, bool with_targets) {
    static const struct table_column columns[] = {
        {.title = "rate/s"},
        {.title = "mean", .drop_order = 2},
        {.title = "p50", .drop_order = 1},
        {.title = "p99"},
        {.title = "errors"},
        {.title = "in flight", .drop_order = 3},
        {.title = "target", .align_left = true},
        {.title = "request", .align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
        {.title = "clients", .align_left = true, .shrinks = true, .preferred_width = 15},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < display_rows(display, requests->count); i++) {
        const struct request_row *row = requests->items[i].row;
        AUTO_BUFFER clients = {0};
        add_clients(&clients, row->clients);
        table_add(table, STYLE_PLAIN, cell(units_number, row->rate).text, cell(units_seconds, row->latency).text,
                  cell(units_seconds, row->p50).text, cell(units_seconds, row->p99).text,
                  cell(units_percent, row->error_share).text, cell(units_number, row->in_flight).text,
                  with_targets ? requests->items[i].target : "", row->request, buffer_text(&clients));
    }
    table_print(table, display->terminal);
    display_omitted(display, requests->count, "requests");
}
