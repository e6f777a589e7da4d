/* The HTML document's part for a target's profiles. Those with the same kind and sample types share one call tree. Each
 * "piece" is one snapshot or some adjacent windows, with the values of the nodes in which its stacks end. */
#include "base/fixed_limits.h"
#include "report/html/html_call_tree.h"
#include "views/text/quantity.h"

static const char *const span_names[] = {
    [PROFILE_WINDOW] = "window", [PROFILE_SNAPSHOT] = "snapshot", [PROFILE_CUMULATIVE] = "cumulative"};

static const char *const dimension_names[] = {
    [DIMENSION_NONE] = "number", [DIMENSION_TIME] = "seconds", [DIMENSION_SIZE] = "bytes"};

static bool are_compatible(const struct profile *a, const struct profile *b) {
    return a->span == b->span && a->types.count == b->types.count &&
           memcmp(a->types.items, b->types.items, a->types.count * sizeof *a->types.items) == 0;
}

/* Removes from `rest` the profiles that can be shown together with its last one, and returns them. */
static profile_list take_compatible(profile_list *rest) {
    const struct profile *reference = *vec_last(rest);
    profile_list compatible = {0};
    size_t kept = 0;
    vec_each(profile, rest) {
        if ((*profile)->types.count && are_compatible(reference, *profile))
            vec_push(&compatible, *profile);
        else if ((*profile)->types.count)
            rest->items[kept++] = *profile;
    }
    rest->count = kept;
    return compatible;
}

static void add_types(cJSON *object, const struct profile *reference) {
    cJSON *types = cJSON_AddArrayToObject(object, "types");
    for (size_t i = 0; i < reference->types.count; i++) {
        cJSON *type = json_add_object(types);
        struct quantity one = quantity_of(1, profile_type_unit(reference, i));
        json_add_text(type, "name", profile_type_name(reference, i));
        json_add_text(type, "unit", dimension_names[one.dimension]);
        cJSON_AddNumberToObject(type, "scale", one.value);
    }
    cJSON_AddNumberToObject(object, "defaultType", (double)reference->default_type);
}

/* The values of some profiles, summed by the node in which each stack ends. A row has a column for each sample type. */
struct node_sums {
    struct interner *nodes;
    VEC(int64_t) values; /* a row for each node */
    VEC(int64_t) totals;
    int64_t duration;
    struct interner *hidden_callers;
    VEC(int64_t) hidden_values; /* a row for each hidden caller */
};

/* Returns the innermost application function if the diagnosis inferred it and the stack lacks its frame, and else 0. */
static function_id hidden_caller(struct facts *facts, stack_id id) {
    const struct app_stack *app = frames_app_stack(facts->frames, id);
    if (app->count == 0)
        return 0;
    function_id innermost = frames_app_frame(facts->frames, app, app->count - 1).function;
    struct stack stack = pool_stack(facts->pool, id);
    for (size_t i = 0; i < stack.depth; i++)
        if (pool_frame(facts->pool, stack.frames[i])->function == innermost)
            return 0;
    return innermost;
}

static void sum_hidden_callers(struct node_sums *sums, struct html_data *data, const struct profile *profile) {
    size_t width = profile->types.count;
    for (size_t i = 0; i < profile->samples.count; i++) {
        function_id caller = hidden_caller(data->facts, profile->samples.items[i].stack);
        if (!caller)
            continue;
        size_t row = interner_add(sums->hidden_callers, KEY_OF(caller)) * width;
        for (size_t type = 0; type < width; type++) {
            int64_t *sum = vec_at(&sums->hidden_values, row + type);
            *sum = wrapping_add(*sum, profile_values(profile, i)[type]);
        }
    }
}

static void add_hidden(struct html_data *data, cJSON *piece, const struct node_sums *sums) {
    cJSON *rows = cJSON_AddArrayToObject(piece, "hidden");
    size_t width = sums->totals.count;
    AUTO_BUFFER list = {0};
    for (uint32_t row = 0; row < interner_count(sums->hidden_callers); row++) {
        function_id caller = *(const function_id *)(const void *)interner_key(sums->hidden_callers, row).data;
        cJSON *object = json_add_object(rows);
        cJSON_AddNumberToObject(object, "function", html_data_function(data, caller));
        for (size_t type = 0; type < width; type++)
            html_data_push(&list, (double)sums->hidden_values.items[row * width + type]);
        html_data_finish_list(object, "values", &list);
    }
}

static void sum_profile(struct node_sums *sums, const struct html_call_tree *tree, const struct profile *profile) {
    size_t width = profile->types.count;
    for (size_t i = 0; i < profile->samples.count; i++) {
        uint32_t node = html_call_tree_node(tree, profile->samples.items[i].stack);
        size_t row = interner_add(sums->nodes, KEY_OF(node)) * width;
        for (size_t type = 0; type < width; type++) {
            int64_t *sum = vec_at(&sums->values, row + type);
            *sum = wrapping_add(*sum, profile_values(profile, i)[type]);
        }
    }
    for (size_t type = 0; type < width; type++) {
        int64_t *total = vec_at(&sums->totals, type);
        *total = wrapping_add(*total, profile_total(profile, type));
    }
    sums->duration = wrapping_add(sums->duration, profile->duration);
}

static void add_sums(cJSON *piece, const struct node_sums *sums) {
    AUTO_BUFFER list = {0};
    for (uint32_t row = 0; row < interner_count(sums->nodes); row++)
        html_data_push(&list, *(const uint32_t *)(const void *)interner_key(sums->nodes, row).data);
    html_data_finish_list(piece, "nodes", &list);
    cJSON *columns = cJSON_AddArrayToObject(piece, "values");
    for (size_t type = 0; type < sums->totals.count; type++) {
        for (size_t at = type; at < sums->values.count; at += sums->totals.count)
            html_data_push(&list, (double)sums->values.items[at]);
        html_data_finish_list(columns, NULL, &list);
    }
    vec_each(total, &sums->totals)
        html_data_push(&list, (double)*total);
    html_data_finish_list(piece, "totals", &list);
    cJSON_AddNumberToObject(piece, "seconds", html_data_time(sums->duration));
}

static void add_piece(struct html_data *data, cJSON *pieces, const struct html_call_tree *tree,
                      const struct profile *const *profiles, size_t count) {
    AUTO(interner) nodes = interner_new();
    AUTO(interner) hidden_callers = interner_new();
    struct node_sums sums = {.nodes = nodes, .hidden_callers = hidden_callers};
    cJSON *piece = json_add_object(pieces);
    cJSON *files = cJSON_AddArrayToObject(piece, "files");
    for (size_t i = 0; i < count; i++) {
        sum_profile(&sums, tree, profiles[i]);
        if (profiles[i]->span == PROFILE_WINDOW)
            sum_hidden_callers(&sums, data, profiles[i]);
        json_add_text(files, NULL, profiles[i]->file ? profiles[i]->file : "");
    }
    const struct profile *last = profiles[count - 1];
    cJSON_AddNumberToObject(piece, "time", html_data_time(profiles[0]->time));
    cJSON_AddNumberToObject(piece, "end", last->time ? html_data_time(wrapping_add(last->time, last->duration)) : 0);
    add_sums(piece, &sums);
    add_hidden(data, piece, &sums);
    vec_free(&sums.hidden_values);
    vec_free(&sums.values);
    vec_free(&sums.totals);
}

static size_t count_pieces(const struct html_data *data, const profile_list *profiles) {
    size_t largest = 1;
    vec_each(profile, profiles)
        largest = MAX(largest, (*profile)->values.count);
    size_t max_pieces = MAX(html_data_target_quota(data, MAX_PAGE_VALUES, 0) / largest, 2);
    return MIN(profiles->count, MIN(max_pieces, MAX_PAGE_WINDOWS));
}

/* If there are too many profiles, adjacent windows are merged, and snapshots are kept at even steps. */
static void add_profile(struct html_data *data, cJSON *object, profile_list *profiles) {
    const struct profile *reference = *vec_last(profiles);
    size_t count = count_pieces(data, profiles);
    json_add_text(object, "kind", profile_kind_name(reference->kind));
    json_add_text(object, "span", span_names[reference->span]);
    cJSON_AddNumberToObject(object, "captured", (double)profiles->count);
    add_types(object, reference);
    if (reference->span != PROFILE_WINDOW) {
        for (size_t i = 0; i < count; i++)
            profiles->items[i] = profiles->items[html_data_sample_index(i, count, profiles->count)];
        profiles->count = count;
    }
    AUTO(html_call_tree) tree = html_call_tree_new(data, profiles, html_data_target_quota(data, MAX_PAGE_FRAMES, 2000));
    html_call_tree_add(tree, object);
    cJSON *pieces = cJSON_AddArrayToObject(object, "pieces");
    for (size_t i = 0; i < count; i++) {
        size_t first = i * profiles->count / count;
        add_piece(data, pieces, tree, profiles->items + first, (i + 1) * profiles->count / count - first);
    }
}

void html_profiles_add(struct html_data *data, cJSON *target) {
    cJSON *list = cJSON_AddArrayToObject(target, "profiles");
    size_t omitted = 0;
    /* PROFILE_OTHER, which is 0, comes last. */
    for (unsigned i = 1; i <= PROFILE_KIND_COUNT; i++) {
        AUTO_FREE profile_list rest = evidence_profiles(&data->facts->target->evidence, i % PROFILE_KIND_COUNT);
        for (size_t sets = 0; rest.count && sets < MAX_PAGE_PROFILE_SETS; sets++) {
            AUTO_FREE profile_list compatible = take_compatible(&rest);
            if (compatible.count)
                add_profile(data, json_add_object(list), &compatible);
        }
        omitted += rest.count;
    }
    cJSON_AddNumberToObject(target, "profilesLeftOut", (double)omitted);
}
