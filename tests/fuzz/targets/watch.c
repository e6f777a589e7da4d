/* The conditions of --when. */
#include "base/timestamp.h"
#include "fuzz.h"
#include "watch/condition.h"

static void read_condition(struct bytes input) {
    AUTO(arena) arena = arena_new();
    const char *text = arena_copy(arena, input);
    struct conditions conditions;
    if (!fuzz_accepted(
            condition_parse_all(arena, &(struct watch_options){.conditions = {&text, 1}, .keep = HOUR}, &conditions)))
        return;
    fuzz_require(expr_type(conditions.items[0].expr) == TYPE_BOOLEAN && conditions.items[0].hold_time >= 0);
    fuzz_require(conditions.used_metrics < BUILTIN_BIT(BUILTIN_UP + 1));
}

const struct fuzz_target watch_targets[] = {
    {"condition", "collect/watch/condition.c", read_condition},
    {0},
};
