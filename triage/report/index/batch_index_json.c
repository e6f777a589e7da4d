/* The index as JSON Lines: one for each cause, and one for each group of bundles without a cause. Keys may be added,
 * but never changed or removed. */
#include "report/index/batch_index.h"

static cJSON *new_line(const char *name) {
    cJSON *line = alloc_check(cJSON_CreateObject());
    cJSON_AddNumberToObject(line, "schema", 1);
    json_add_text(line, "group", name);
    return line;
}

static cJSON *add_bundle(cJSON *array, const struct batch_index_bundle *bundle) {
    cJSON *object = json_add_object(array);
    json_add_text(object, "path", bundle->path);
    if (bundle->failed)
        json_add_text(object, "error", bundle->description);
    if (bundle->ticket)
        json_add_text(object, "ticket", bundle->ticket);
    if (bundle->damaged)
        cJSON_AddTrueToObject(object, "damaged");
    if (bundle->lead)
        json_add_text(object, "lead", bundle->lead);
    if (bundle->report)
        json_add_text(object, "report", bundle->report);
    return object;
}

static void print_line(const struct terminal *terminal, const cJSON *line) {
    AUTO_FREE char *text = json_print_escaped(line);
    fprintf(terminal->out, "%s\n", text);
}

void batch_index_json_print(const struct batch_index *index, const struct terminal *terminal) {
    static const char *const group_names[BATCH_INDEX_GROUP_COUNT] = {"healthy", "insufficient", "failed"};
    vec_each(cause, &index->causes) {
        AUTO(cJSON) line = new_line("cause");
        json_add_text(line, "fingerprint", cause->fingerprint);
        json_add_text(line, "kind", cause->kind);
        json_add_text(line, "severity", rule_severity_name(cause->severity));
        json_add_text(line, "culprit", cause->culprit);
        json_add_text(line, "title", cause->title);
        cJSON *bundles = cJSON_AddArrayToObject(line, "bundles");
        vec_each(member, &cause->bundles) {
            cJSON *object = add_bundle(bundles, &index->bundles.items[member->bundle]);
            json_add_text(object, "severity", rule_severity_name(member->severity));
            json_add_text(object, "title", member->title);
        }
        print_line(terminal, line);
    }
    for (enum batch_index_group group = 0; group < BATCH_INDEX_GROUP_COUNT; group++) {
        AUTO(cJSON) line = new_line(group_names[group]);
        cJSON *bundles = cJSON_AddArrayToObject(line, "bundles");
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, group))
                add_bundle(bundles, bundle);
        if (bundles->child)
            print_line(terminal, line);
    }
}
