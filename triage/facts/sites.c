#include "facts/sites.h"

#include <math.h>

#include "base/interner.h"
#include "base/pair_interner.h"

/* What the lazy columns need of a query. */
struct site_source {
    struct facts *facts;
    struct stack_history history;
    enum site_amount amount;
    enum attribution_purpose purpose;
    site_culprit_fn *on_culprit;
    const void *context;
};

static double amount_of(const double *values, size_t length, enum site_amount amount) {
    if (amount == AMOUNT_LEVEL)
        return values[length - 1];
    if (amount == AMOUNT_GAIN)
        return values[length - 1] - values[0];
    double sum = 0;
    for (size_t profile_index = 0; profile_index < length; profile_index++)
        sum += values[profile_index];
    return sum;
}

double sites_amount_in(const struct profile_site *site, const struct stack_history *history, enum site_amount amount) {
    double sum = 0;
    for (size_t i = 0; i < site->member_count; i++)
        sum += amount_of(stack_history_values(history, site->members[i]), history->profile_count, amount);
    return sum;
}

/* The site's stacks that have a positive weight. The caller frees the list. */
static weighted_stacks stacks_of(const struct site_source *source, const struct profile_site *site) {
    /* A growing level is explained by the stacks that grow, and any other level by those that are always present. */
    enum site_amount amount = source->amount;
    if (amount == AMOUNT_LEVEL) {
        bool grows = site->trend.rising > site->trend.falling && site->trend.last > site->trend.first;
        amount = grows ? AMOUNT_GAIN : AMOUNT_SUM;
    }
    const struct stack_history *history = &source->history;
    weighted_stacks stacks = {0};
    for (size_t i = 0; i < site->member_count; i++) {
        size_t entry = site->members[i];
        double weight = amount_of(stack_history_values(history, entry), history->profile_count, amount);
        if (weight > 0)
            vec_push(&stacks, (struct weighted_stack){history->entries[entry].stack, weight});
    }
    return stacks;
}

/* The handler or job that a stack belongs to. Outside any, it is the stack's outermost application function. */
static function_id operation_of(struct facts *facts, stack_id id, struct attribution_choice choice) {
    const struct app_stack *stack = frames_app_stack(facts->frames, id);
    if (stack->count == 0 || stack->truncated)
        return 0;
    if (choice.dispatched)
        return choice.function;
    return frames_app_frame(facts->frames, stack, 0).function;
}

void sites_find_operations(void *row) {
    struct profile_site *site = row;
    if (site->has_operations)
        return;
    site->has_operations = true;
    struct facts *facts = site->source->facts;
    AUTO_FREE weighted_stacks stacks = stacks_of(site->source, site);
    stack_set_load(facts->stack_set, &stacks, false);
    AUTO_FREE struct attribution_choice *choices = xcalloc(stacks.count, sizeof *choices);
    attribution_choose_all(facts->attribution, PURPOSE_OPERATION, &stacks, choices);

    AUTO(pair_interner) ids = pair_interner_new();
    AUTO_VEC(double) weights = {0};
    vec_each(stack, &stacks) {
        function_id operation = operation_of(facts, stack->stack, choices[stack - stacks.items]);
        if (!operation)
            continue;
        double *weight = vec_at(&weights, pair_interner_add(ids, operation, 0));
        *weight += stack->weight;
        if (*weight >= facts->weights->majority * facts->stack_set->weight)
            site->operation = facts_function_name(facts, operation);
    }
    site->operations = (double)weights.count;
}

/* Finds the innermost function of the typical stack that has over half of the weight and is not a closure. */
static void find_inner(struct facts *facts, struct culprit *culprit) {
    const struct app_stack *stack = frames_app_stack(facts->frames, culprit->typical);
    for (size_t i = stack->count; i-- > 0 && !culprit->inner;) {
        function_id function = frames_app_frame(facts->frames, stack, i).function;
        double coverage = stack_set_weight(facts->stack_set, function) / facts->stack_set->weight;
        if (coverage > 0.5 && !frames_function(facts->frames, function)->is_closure) {
            culprit->inner = facts_function_name(facts, function);
            culprit->inner_coverage = coverage;
        }
    }
}

struct culprit sites_culprit(struct facts *facts, const weighted_stacks *stacks, enum attribution_purpose purpose,
                             function_id fallback) {
    stack_id typical = stack_set_load_typical(facts->stack_set, stacks);
    struct attribution_choice choice = attribution_choose(facts->attribution, purpose, typical);
    struct culprit culprit = {
        .function = facts_function_name(facts, fallback),
        .runner_up = facts_function_name(facts, choice.runner_up),
        .why = facts_explain_choice(facts, purpose, typical),
        .root = facts_function_name(facts, choice.root),
        .entry = facts_function_name(facts, frames_app_stack(facts->frames, typical)->entry),
        .coverage = NAN,
        .inner_coverage = NAN,
        .typical = typical,
        .stack = frames_names(facts->frames, typical),
    };
    if (choice.function) {
        culprit.function = facts_function_name(facts, choice.function);
        culprit.coverage = stack_set_weight(facts->stack_set, choice.function) / facts->stack_set->weight;
        culprit.has_app_frames = true;
        culprit.in_main_module = callgraph_in_main_module(facts->callgraph, choice.function);
    }
    find_inner(facts, &culprit);
    return culprit;
}

/* Sets the site's `culprit`, apart from the fallback for its function. */
static void attribute_site(struct profile_site *site) {
    AUTO_FREE weighted_stacks stacks = stacks_of(site->source, site);
    site->culprit = sites_culprit(site->source->facts, &stacks, site->source->purpose, 0);
}

void sites_find_culprit(void *row) {
    struct profile_site *site = row;
    if (site->has_culprit)
        return;
    site->has_culprit = true;
    if (!site->culprit.typical)
        attribute_site(site); /* unless name_site has done so */
    if (!site->culprit.function)
        site->culprit.function = site->name;
    if (site->source->on_culprit)
        site->source->on_culprit(site->source->facts, row, site->source->context);
}

struct site_group_key *sites_keys_by_function(struct facts *facts, const struct stack_history *history) {
    struct site_group_key *keys = arena_array(facts->arena, struct site_group_key, history->entry_count);
    for (size_t i = 0; i < history->entry_count; i++) {
        function_id function = frames_site(facts->frames, history->entries[i].stack);
        keys[i] = (struct site_group_key){.group = function, .function = function};
    }
    return keys;
}

/* Makes a row for each distinct key, with its members. */
static struct sites group_entries(struct facts *facts, const struct site_query *query) {
    AUTO(interner) ids = interner_new();
    AUTO_FREE uint32_t *row_of = xcalloc(query->history->entry_count, sizeof *row_of);
    AUTO_VEC(size_t) sizes = {0};
    for (size_t i = 0; i < query->history->entry_count; i++) {
        uint64_t key[] = {query->keys[i].group, (uintptr_t)query->keys[i].detail};
        if (query->keys[i].skip)
            continue;
        row_of[i] = interner_add(ids, KEY_OF(key));
        *vec_at(&sizes, row_of[i]) += 1;
    }
    size_t row_size = query->schema->row_size;
    struct sites sites = {arena_alloc(facts->arena, sizes.count, row_size), sizes.count, row_size};
    for (size_t i = 0; i < query->history->entry_count; i++) {
        if (query->keys[i].skip)
            continue;
        struct profile_site *site = sites_row(sites, row_of[i]);
        if (!site->members) {
            schema_clear_row(query->schema, site);
            site->members = arena_array(facts->arena, uint32_t, *vec_at(&sizes, row_of[i]));
            site->group = query->keys[i].group;
            site->detail = query->keys[i].detail;
        }
        site->members[site->member_count++] = (uint32_t)i;
    }
    return sites;
}

static void measure(struct facts *facts, const struct site_query *query, struct profile_site *site) {
    const struct stack_history *history = query->history;
    double *series = arena_array(facts->arena, double, history->profile_count);
    for (size_t i = 0; i < site->member_count; i++)
        for (size_t profile_index = 0; profile_index < history->profile_count; profile_index++)
            series[profile_index] += stack_history_values(history, site->members[i])[profile_index];
    site->series = (struct numbers){series, history->profile_count};
    site->amount = amount_of(series, history->profile_count, query->amount);
    site->file = history->profiles[history->profile_count - 1]->file;
    if (query->amount != AMOUNT_LEVEL)
        return;
    site->trend = trend_of(history->times, site->series);
    site->growing = trend_is_growing(&site->trend, &facts->weights->trend);
}

static void classify_stacks(struct facts *facts, struct profile_site *site) {
    AUTO_FREE weighted_stacks stacks = stacks_of(site->source, site);
    double total = 0;
    double requests = 0;
    double truncated = 0;
    vec_each(stack, &stacks) {
        const struct app_stack *app = frames_app_stack(facts->frames, stack->stack);
        total += stack->weight;
        if (app->truncated)
            truncated += stack->weight;
        if (callgraph_is_request(facts->callgraph, app))
            requests += stack->weight;
    }
    site->truncated = truncated / total;
    site->is_truncated = truncated > total / 2;
    site->is_request = requests > 0 && requests > (total - truncated) / 2;
}

static bool has_one_function(const struct site_query *query, const struct profile_site *site) {
    for (size_t i = 1; i < site->member_count; i++)
        if (query->keys[site->members[i]].function != query->keys[site->members[0]].function)
            return false;
    return true;
}

/* If the site's entries have different functions, that of the typical stack names it. */
static void name_site(struct facts *facts, const struct site_query *query, struct profile_site *site) {
    site->function = query->keys[site->members[0]].function;
    if (!has_one_function(query, site)) {
        attribute_site(site);
        for (size_t i = 0; i < site->member_count; i++)
            if (query->history->entries[site->members[i]].stack == site->culprit.typical)
                site->function = query->keys[site->members[i]].function;
    }
    const struct function_info *function = frames_function(facts->frames, site->function);
    site->name = function->name;
    site->owner = frames_name_part(facts->frames, function->owner);
}

static int largest_first(const void *left, const void *right) {
    const struct profile_site *a = left;
    const struct profile_site *b = right;
    if (a->amount != b->amount)
        return COMPARE(b->amount, a->amount);
    int order = strcmp(a->name, b->name);
    if (order == 0 && a->detail && b->detail)
        order = strcmp(a->detail, b->detail);
    return order;
}

struct sites sites_find(struct facts *facts, struct site_query query) {
    struct sites sites = group_entries(facts, &query);
    struct site_source *source = arena_one(facts->arena, struct site_source);
    *source = (struct site_source){facts, *query.history, query.amount, query.purpose, query.on_culprit, query.context};
    double total = 0;
    for (size_t i = 0; i < sites.count; i++) {
        struct profile_site *site = sites_row(sites, i);
        site->source = source;
        measure(facts, &query, site);
        classify_stacks(facts, site);
        name_site(facts, &query, site);
        total += fmax(site->amount, 0);
    }
    for (size_t i = 0; i < sites.count; i++) {
        struct profile_site *site = sites_row(sites, i);
        site->share = total > 0 ? site->amount / total : 0;
    }
    qsort(sites.rows, sites.count, sites.row_size, largest_first);
    return sites;
}

void sites_drop_empty(struct sites *sites) {
    while (sites->count > 0) {
        const struct profile_site *last = sites_row(*sites, sites->count - 1);
        if (last->amount > 0 || isnan(last->amount))
            break;
        sites->count--;
    }
}

/* The amount of each label's value in each site. */
struct label_sums {
    struct interner *keys;
    VEC(double) amounts;
};

static const char *label_text(struct facts *facts, const struct label *label, bool with_key) {
    const char *text = pool_string(facts->pool, label->text);
    if (with_key)
        return arena_printf(facts->arena, "%s=%s", pool_string(facts->pool, label->key), text);
    if (label->text)
        return text;
    return arena_printf(facts->arena, "%lld", (long long)label->number);
}

static void add_label(struct label_sums *sums, struct profile_site *site, const struct label *label, double value,
                      const struct label **heaviest) {
    uint64_t key[] = {(uintptr_t)site, label->key, label->text, (uint64_t)label->number};
    double *amount = vec_at(&sums->amounts, interner_add(sums->keys, KEY_OF(key)));
    *amount += value;
    if (*amount > 0 && (!*heaviest || *amount / site->amount > site->label_share)) {
        site->label_share = *amount / site->amount;
        *heaviest = label;
    }
}

static bool label_matches(const struct pool *pool, const struct label *label, const char *key) {
    if (!key)
        return label->text != 0;
    return strcmp(pool_string(pool, label->key), key) == 0;
}

/* How a profile's values count towards the site's amount, as in amount_of. */
static double profile_factor(const struct profile_site *site, size_t profile_index) {
    const struct site_source *source = site->source;
    if (source->amount == AMOUNT_SUM || profile_index == source->history.profile_count - 1)
        return 1;
    if (source->amount == AMOUNT_GAIN && profile_index == 0)
        return -1;
    return 0;
}

void sites_add_labels(struct facts *facts, struct sites sites, const struct stack_history *history, const char *key) {
    AUTO_FREE uint32_t *row_of = xcalloc(pool_stack_count(facts->pool), sizeof *row_of); /* by stack: its row plus 1 */
    AUTO_FREE const struct label **heaviest = xcalloc(sites.count, sizeof *heaviest);
    for (uint32_t row = 0; row < sites.count; row++) {
        const struct profile_site *site = sites_row(sites, row);
        for (size_t i = 0; i < site->member_count; i++)
            row_of[history->entries[site->members[i]].stack] = row + 1;
    }
    AUTO(interner) keys = interner_new();
    struct label_sums sums = {.keys = keys};
    for (size_t profile_index = 0; profile_index < history->profile_count; profile_index++) {
        const struct profile *profile = history->profiles[profile_index];
        size_t type = profile->default_type;
        if (history->sample_type && !profile_find_type(profile, history->sample_type, &type))
            continue;
        for (size_t i = 0; i < profile->samples.count; i++) {
            uint32_t row = row_of[profile->samples.items[i].stack];
            if (row == 0)
                continue;
            struct labels labels = pool_labels(facts->pool, profile->samples.items[i].labels);
            struct profile_site *site = sites_row(sites, row - 1);
            double value = profile_factor(site, profile_index) * (double)profile_values(profile, i)[type];
            vec_each(label, &labels)
                if (label_matches(facts->pool, label, key))
                    add_label(&sums, site, label, value, &heaviest[row - 1]);
        }
    }
    for (size_t row = 0; row < sites.count; row++) {
        struct profile_site *site = sites_row(sites, row);
        if (heaviest[row]) {
            site->label = label_text(facts, heaviest[row], key == NULL);
        } else {
            site->label = NULL;
            site->label_share = NAN;
        }
    }
    vec_free(&sums.amounts);
}
