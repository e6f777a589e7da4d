/* The HTML document's part for a target's goroutine groups. */
#include "base/fixed_limits.h"
#include "report/html/html_data.h"
#include "views/bundle/goroutine_groups.h"

static void add_counts(cJSON *object, const char *key, const double *counts, size_t snapshots) {
    AUTO_BUFFER list = {0};
    size_t kept = MIN(snapshots, MAX_PAGE_WINDOWS);
    for (size_t i = 0; i < kept; i++)
        html_data_push(&list, counts[html_data_sample_index(i, kept, snapshots)]);
    html_data_finish_list(object, key, &list);
}

static void add_group(struct html_data *data, cJSON *object, const struct goroutine_groups *grouped,
                      const struct goroutine_stack_group *group) {
    add_counts(object, "counts", group->counts, grouped->snapshot_count);
    json_add_text(object, "state", group->state);
    json_add_text(object, "creator", group->creator);
    cJSON_AddNumberToObject(object, "minutes", (double)group->wait_minutes);
    AUTO_BUFFER functions = {0};
    cJSON *locations = cJSON_AddArrayToObject(object, "places");
    size_t depth = MIN(group->stack.depth, MAX_PAGE_GROUP_DEPTH);
    for (size_t i = 0; i < depth; i++) {
        const struct frame *frame = pool_frame(grouped->pool, group->stack.frames[i]);
        AUTO_FREE char *location = xasprintf("%s:%u", pool_string(grouped->pool, frame->file), frame->line);
        html_data_push(&functions, html_data_function(data, frame->function));
        json_add_text(locations, NULL, frame->file ? location : "");
    }
    html_data_finish_list(object, "stack", &functions);
    cJSON_AddNumberToObject(object, "depth", (double)group->stack.depth);
}

/* Adds the top groups in each sort order, so that one long wait is not lost among thousands of larger groups. */
static void add_groups(struct html_data *data, cJSON *list, struct goroutine_groups *grouped) {
    static const enum goroutine_groups_order orders[] = {GOROUTINES_BY_COUNT, GOROUTINES_BY_GROWTH, GOROUTINES_BY_WAIT};
    size_t limit = html_data_target_quota(data, MAX_PAGE_ROWS, 20);
    AUTO(interner) added = interner_new();
    for (size_t order = 0; order < COUNT_OF(orders); order++) {
        goroutine_groups_sort(grouped, orders[order]);
        for (size_t i = 0; i < MIN(grouped->groups.count, limit); i++) {
            const struct goroutine_stack_group *group = &grouped->groups.items[i];
            uint32_t count = interner_count(added);
            if (interner_add(added, KEY_OF(group->id)) == count)
                add_group(data, json_add_object(list), grouped, group);
        }
    }
}

void html_goroutines_add(struct html_data *data, cJSON *target) {
    AUTO_FREE profile_list snapshots = goroutine_groups_snapshots(data->facts->evidence, false);
    if (snapshots.count == 0)
        return;
    AUTO(goroutine_groups) grouped =
        goroutine_groups_new(&snapshots, goroutine_groups_nearest_dump(data->facts->evidence, *vec_last(&snapshots)));
    cJSON *object = cJSON_AddObjectToObject(target, "goroutines");
    add_counts(object, "totals", grouped->totals, grouped->snapshot_count);
    cJSON_AddNumberToObject(object, "groupCount", (double)grouped->groups.count);
    add_groups(data, cJSON_AddArrayToObject(object, "groups"), grouped);
}
