#include "engine/finding.h"

int finding_compare(const void *left, const void *right) {
    const struct finding *a = *(struct finding *const *)left;
    const struct finding *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (a->score != b->score)
        return COMPARE(b->score, a->score);
    if (a->size != b->size)
        return COMPARE(b->size, a->size);
    if (a->target != b->target)
        return strcmp(a->target->name, b->target->name);
    if (a->rule != b->rule)
        return COMPARE(a->rule, b->rule);
    return COMPARE((uintptr_t)a->row, (uintptr_t)b->row);
}

struct value finding_cell(const struct finding *finding, const char *column) {
    return facts_cell(finding->rule->table, finding->row, column);
}
