/* A line for each cause, and one for each group of the bundles that have none. Keys may be added, never changed. */
#include "report/index/batch_index.h"

static cJSON *new_group(const char *name) {
    cJSON *group = alloc_check(cJSON_CreateObject());
    cJSON_AddNumberToObject(group, "schema", 1);
    json_add_text(group, "group", name);
    return group;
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

static void print_line(const struct terminal *terminal, const cJSON *group) {
    AUTO_FREE char *text = json_print_escaped(group);
    fprintf(terminal->out, "%s\n", text);
}

void batch_index_json_print(const struct batch_index *index, const struct terminal *terminal) {
    static const char *const rest_names[BATCH_INDEX_GROUP_COUNT] = {"healthy", "insufficient", "failed"};
    vec_each(cause, &index->causes) {
        AUTO(cJSON) group = new_group("cause");
        json_add_text(group, "fingerprint", cause->fingerprint);
        json_add_text(group, "kind", cause->kind);
        json_add_text(group, "severity", rule_severity_name(cause->severity));
        json_add_text(group, "culprit", cause->culprit);
        json_add_text(group, "title", cause->title);
        cJSON *bundles = cJSON_AddArrayToObject(group, "bundles");
        vec_each(member, &cause->bundles) {
            cJSON *object = add_bundle(bundles, &index->bundles.items[member->bundle]);
            json_add_text(object, "severity", rule_severity_name(member->severity));
            json_add_text(object, "title", member->title);
        }
        print_line(terminal, group);
    }
    for (enum batch_index_group rest = 0; rest < BATCH_INDEX_GROUP_COUNT; rest++) {
        AUTO(cJSON) group = new_group(rest_names[rest]);
        cJSON *bundles = cJSON_AddArrayToObject(group, "bundles");
        vec_each(bundle, &index->bundles)
            if (batch_index_is_in(bundle, rest))
                add_bundle(bundles, bundle);
        if (bundles->child)
            print_line(terminal, group);
    }
}
