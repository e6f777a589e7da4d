#include "facts/tables/wait_row.h"

struct wait_row *wait_row_of(const struct wait_rows *rows, const struct snapshot_thread *thread) {
    uint32_t index = interner_find(rows->groups, KEY_OF(thread->site.group));
    if (index == INTERNER_NOT_FOUND)
        return NULL;
    return &rows->items[index];
}
