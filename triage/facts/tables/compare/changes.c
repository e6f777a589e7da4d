#include "facts/tables/compare/changes.h"

#include <math.h>

uint32_t changes_find(struct changes *changes, struct bytes key) {
    if (!changes->keys)
        changes->keys = interner_new();
    uint32_t position = interner_add(changes->keys, key);
    vec_extend(&changes->rows, position + 1);
    return position;
}

static int largest_first(const void *left, const void *right) {
    const struct change_row *a = left;
    const struct change_row *b = right;
    if (a->size != b->size)
        return COMPARE(b->size, a->size);
    int order = strcmp(a->name, b->name);
    if (order == 0 && a->detail && b->detail)
        order = strcmp(a->detail, b->detail);
    return order;
}

/* The larger magnitude divided by the smaller. */
static double ratio_of(double a, double b) {
    const double max_ratio = 1e9;
    double larger = fmax(fabs(a), fabs(b));
    double smaller = fmin(fabs(a), fabs(b));
    if (larger == 0)
        return 1;
    if (smaller == 0)
        return max_ratio;
    return fmin(max_ratio, larger / smaller);
}

static void compute_change(struct change_row *row) {
    struct estimate before = row->runs[RUN_BEFORE];
    struct estimate after = row->runs[RUN_AFTER];
    row->before = before.level;
    row->after = after.level;
    row->change = after.level - before.level;
    row->size = fabs(row->change);
    row->factor = ratio_of(before.level, after.level);
    row->error = sqrt(fabs(before.variance) + fabs(after.variance));
    row->slope_before = before.slope;
    row->slope_after = after.slope;
}

struct rows changes_finish(struct facts *facts, struct changes *changes) {
    size_t kept = 0;
    vec_each(row, &changes->rows) {
        compute_change(row);
        if (row->name && isfinite(row->size) && isfinite(row->error))
            changes->rows.items[kept++] = *row;
    }
    changes->rows.count = kept;
    vec_sort(&changes->rows, largest_first);
    struct rows rows = FACTS_ROWS(facts, &changes->rows);
    vec_free(&changes->rows);
    if (changes->keys)
        interner_free(changes->keys);
    return rows;
}

const char *changes_missing_reason(struct facts *facts, const struct schema *schema) {
    if (!facts->baseline)
        return "no --baseline was given";
    if (!schema)
        return NULL;
    if (facts_rows(facts, schema)->missing)
        return facts_rows(facts, schema)->missing;
    const char *missing = facts_rows(facts->baseline, schema)->missing;
    if (missing)
        return arena_printf(facts->arena, "in the baseline: %s", missing);
    return NULL;
}

double changes_residual_variance(struct numbers readings, double median, double growth) {
    if (readings.count < 2)
        return 0;
    if (!isfinite(growth))
        growth = 0;
    double squares = 0;
    for (size_t i = 0; i < readings.count; i++) {
        double line = median + growth * ((double)i / (double)(readings.count - 1) - 0.5);
        squares += pow(readings.items[i] - line, 2) / (double)(readings.count - 1);
    }
    return squares;
}

double changes_variance_of_mean(struct numbers readings) {
    double mean = 0;
    for (size_t i = 0; i < readings.count; i++)
        mean += readings.items[i] / (double)readings.count;
    if (readings.count == 0)
        return 0;
    return changes_residual_variance(readings, mean, 0) / (double)readings.count;
}
