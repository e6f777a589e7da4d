/* A target's goroutine groups. */
#include "base/limits.h"
#include "report/html_data.h"
#include "views/census.h"

static void add_counts(cJSON *object, const char *key, const double *counts, size_t snapshots) {
    AUTO_BUFFER list = {0};
    size_t kept = MIN(snapshots, LIMIT_PAGE_PIECES);
    for (size_t i = 0; i < kept; i++)
        html_data_push(&list, counts[html_data_spread(i, kept, snapshots)]);
    html_data_finish_list(object, key, &list);
}

static void add_group(struct html_data *data, cJSON *object, const struct census *census,
                      const struct census_group *group) {
    add_counts(object, "counts", group->counts, census->snapshots);
    json_add_text(object, "state", group->state);
    json_add_text(object, "creator", group->creator);
    cJSON_AddNumberToObject(object, "minutes", (double)group->minutes);
    AUTO_BUFFER functions = {0};
    cJSON *places = cJSON_AddArrayToObject(object, "places");
    size_t depth = MIN(group->stack.depth, LIMIT_PAGE_GROUP_DEPTH);
    for (size_t i = 0; i < depth; i++) {
        const struct frame *frame = pool_frame(census->pool, group->stack.frames[i]);
        AUTO_FREE char *place = xasprintf("%s:%u", pool_string(census->pool, frame->file), frame->line);
        html_data_push(&functions, html_data_function(data, frame->function));
        json_add_text(places, NULL, frame->file ? place : "");
    }
    html_data_finish_list(object, "stack", &functions);
    cJSON_AddNumberToObject(object, "depth", (double)group->stack.depth);
}

/* The leading groups in each order, so that one long wait is not lost among thousands of larger groups. */
static void add_groups(struct html_data *data, cJSON *list, struct census *census) {
    static const enum census_order orders[] = {CENSUS_BY_COUNT, CENSUS_BY_GROWTH, CENSUS_BY_WAIT};
    size_t limit = html_data_share(data, LIMIT_PAGE_ROWS, 20);
    AUTO(interner) added = interner_new();
    for (size_t order = 0; order < COUNT_OF(orders); order++) {
        census_sort(census, orders[order]);
        for (size_t i = 0; i < MIN(census->groups.count, limit); i++) {
            const struct census_group *group = &census->groups.items[i];
            uint32_t count = interner_count(added);
            if (interner_add(added, KEY_OF(group->arrival)) == count)
                add_group(data, json_add_object(list), census, group);
        }
    }
}

void html_goroutines_add(struct html_data *data, cJSON *target) {
    AUTO_FREE profile_list snapshots = census_snapshots(data->facts->evidence, false);
    if (snapshots.count == 0)
        return;
    AUTO(census) census = census_take(&snapshots, census_nearest_dump(data->facts->evidence, *vec_last(&snapshots)));
    cJSON *object = cJSON_AddObjectToObject(target, "goroutines");
    add_counts(object, "totals", census->totals, census->snapshots);
    cJSON_AddNumberToObject(object, "groupCount", (double)census->groups.count);
    add_groups(data, cJSON_AddArrayToObject(object, "groups"), census);
}
