/* Functions on tables, records and single values. */
#include <math.h>

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/vec.h"
#include "expr/ast.h"

/* The steps that each call over a table has taken. Calls within calls multiply, and only a bundle says by how much. */
struct expr_step_counts {
    struct interner *calls;
    VEC(size_t) steps;
};

static void effort_free(void *object) {
    struct expr_step_counts *effort = object;
    interner_free(effort->calls);
    vec_free(&effort->steps);
}

static uint32_t effort_account(const struct expr *call, struct expr_env *world) {
    if (!world->step_counts) {
        world->step_counts = arena_one(world->arena, struct expr_step_counts);
        world->step_counts->calls = interner_new();
        arena_defer(world->arena, effort_free, world->step_counts);
    }
    uintptr_t key = (uintptr_t)call;
    return interner_add(world->step_counts->calls, KEY_OF(key));
}

/* What a pass over a table found among the rows that meet the call's condition. */
struct table_scan {
    const char *missing; /* the table is, or the condition was for some row */
    size_t count;
    double sum;
    const void *first;
};

static struct table_scan tally_rows(const struct expr *call, struct expr_env *world, bool first_is_enough) {
    const struct rows *table = world->table(world->context, call->table);
    struct table_scan tally = {.missing = table->missing};
    const void *outer = world->rows[call->row];
    uint32_t account = effort_account(call, world);
    for (size_t i = 0; i < table->count && !(first_is_enough && tally.first); i++) {
        if ((*vec_at(&world->step_counts->steps, account) += call->node_count) > MAX_EXPRESSION_STEPS) {
            tally.missing = "it takes too many steps on this bundle; use fewer tables within each other";
            break;
        }
        const void *row = world->rows[call->row] = schema_row(table, call->table, i);
        struct value value = expr_evaluate(call->operands[0], world);
        if (!value.missing && value.number != 0) {
            tally.first = tally.count++ ? tally.first : row;
            if (!first_is_enough && call->count > 1)
                tally.sum += (value = evaluate_number(call->operands[1], world)).number;
        }
        tally.missing = tally.missing ? tally.missing : value.missing;
    }
    world->rows[call->row] = outer;
    return tally;
}

static struct value call_any(const struct expr *call, struct expr_env *world) {
    struct table_scan tally = tally_rows(call, world, true);
    return (struct value){.missing = tally.first ? NULL : tally.missing, .number = tally.first != NULL};
}

static struct value call_count(const struct expr *call, struct expr_env *world) {
    struct table_scan tally = tally_rows(call, world, false);
    return (struct value){.missing = tally.missing, .number = (double)tally.count};
}

static struct value call_sum(const struct expr *call, struct expr_env *world) {
    struct table_scan tally = tally_rows(call, world, false);
    return (struct value){.missing = tally.missing, .number = tally.sum};
}

static struct value call_pick(const struct expr *call, struct expr_env *world) {
    struct table_scan tally = tally_rows(call, world, true);
    if (!tally.first)
        return (struct value){.missing = tally.missing
                                             ? tally.missing
                                             : arena_printf(world->arena, "no row of %s fits", call->table->name)};
    const void *outer = world->rows[call->row];
    world->rows[call->row] = tally.first;
    struct value picked = expr_evaluate(call->operands[1], world);
    world->rows[call->row] = outer;
    return picked;
}

static struct value call_known(const struct expr *call, struct expr_env *world) {
    return (struct value){.number = !expr_evaluate(call->operands[0], world).missing};
}

static struct value call_surely(const struct expr *call, struct expr_env *world) {
    struct value value = expr_evaluate(call->operands[0], world);
    return (struct value){.number = !value.missing && value.number != 0};
}

static struct value as_result(const struct expr *call, const struct expr *operand, struct expr_env *world) {
    return (call->type <= TYPE_MEASURE ? evaluate_number : expr_evaluate)(operand, world);
}

static struct value call_otherwise(const struct expr *call, struct expr_env *world) {
    struct value value = as_result(call, call->operands[0], world);
    return value.missing ? as_result(call, call->operands[1], world) : value;
}

static struct value call_if(const struct expr *call, struct expr_env *world) {
    struct value condition = expr_evaluate(call->operands[0], world);
    return condition.missing ? condition : as_result(call, call->operands[condition.number != 0 ? 1 : 2], world);
}

static struct value extreme(const struct expr *call, struct expr_env *world, double (*choose)(double, double)) {
    struct value a = evaluate_number(call->operands[0], world);
    struct value b = evaluate_number(call->operands[1], world);
    return (struct value){.missing = a.missing ? a.missing : b.missing, .number = choose(a.number, b.number)};
}

static struct value call_min(const struct expr *call, struct expr_env *world) {
    return extreme(call, world, fmin);
}

static struct value call_max(const struct expr *call, struct expr_env *world) {
    return extreme(call, world, fmax);
}

static struct value call_records(const struct expr *call, struct expr_env *world) {
    return world->records(world->context, call->operands[0]->constant.text, call->operands[1]->constant.text);
}

static struct value call_record(const struct expr *call, struct expr_env *world) {
    struct value all = call_records(call, world);
    if (all.missing)
        return all;
    struct value first = {.text = all.texts.items[0]};
    if (!bytes_to_double(bytes_of(first.text), &first.number))
        first.number = NAN;
    return first;
}

static struct value call_matches(const struct expr *call, struct expr_env *world) {
    struct value list = expr_evaluate(call->operands[0], world);
    struct value count = {.missing = list.missing};
    for (size_t i = 0; i < list.texts.count; i++)
        count.number += regex_matches(call->regex, bytes_of(list.texts.items[i]));
    return count;
}

static struct value call_where(const struct expr *call, struct expr_env *world) {
    struct value items = expr_evaluate(call->operands[0], world);
    struct value tested = expr_evaluate(call->operands[1], world);
    if (items.missing || tested.missing)
        return items.missing ? items : tested;
    if (items.texts.count != tested.texts.count)
        return (struct value){.missing = "the lists in where() differ in length"};
    AUTO_VEC(const char *) kept = {0};
    for (size_t i = 0; i < items.texts.count; i++)
        if (regex_matches(call->regex, bytes_of(tested.texts.items[i])))
            vec_push(&kept, items.texts.items[i]);
    return (struct value){.texts = {arena_copy_vec(world->arena, &kept), kept.count}};
}

static struct value call_join(const struct expr *call, struct expr_env *world) {
    enum { MAX_SHOWN = 5 };
    struct value list = expr_evaluate(call->operands[0], world);
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < MIN(list.texts.count, MAX_SHOWN); i++)
        buffer_printf(&text, "%s%s", i ? ", " : "", list.texts.items[i]);
    if (list.texts.count > MAX_SHOWN)
        buffer_printf(&text, " and %zu more", list.texts.count - MAX_SHOWN);
    return (struct value){.missing = list.missing, .text = arena_copy(world->arena, buffer_bytes(&text))};
}

/* The part of a stack from a function outwards; empty if the function is not on it. */
static struct value stack_from(const struct expr *call, struct expr_env *world) {
    struct value stack = expr_evaluate(call->operands[0], world);
    struct value function = expr_evaluate(call->operands[1], world);
    if (stack.missing || function.missing)
        return stack.missing ? stack : function;
    while (stack.texts.count && strcmp(stack.texts.items[0], function.text) != 0)
        stack.texts = (struct texts){stack.texts.items + 1, stack.texts.count - 1};
    return stack;
}

static struct value call_has(const struct expr *call, struct expr_env *world) {
    struct value rest = stack_from(call, world);
    return (struct value){.missing = rest.missing, .number = rest.texts.count > 0};
}

static struct value call_frames(const struct expr *call, struct expr_env *world) {
    struct value rest = stack_from(call, world);
    struct value most = evaluate_number(call->operands[2], world);
    if (rest.missing || most.missing || rest.texts.count == 0)
        return most.missing
                   ? most
                   : (struct value){.missing = rest.missing ? rest.missing : "the function is not on the stack"};
    rest.texts.count = (size_t)fmin((double)rest.texts.count, fmax(most.number, 1));
    return rest;
}

static struct error *typed_as_last(struct arena *arena, struct expr *call) {
    (void)arena;
    call->type = call->operands[call->count - 1]->type;
    return NULL;
}

static struct error *typed_as_last_two(struct arena *arena, struct expr *call) {
    (void)arena;
    return typecheck_common_type(call->operands[call->count - 2], call->operands[call->count - 1], &call->type);
}

static struct error *typed_as_number(struct arena *arena, struct expr *call) {
    struct error *err = call->table ? typed_as_last(arena, call) : typed_as_last_two(arena, call);
    call->type = MIN(call->type, TYPE_MEASURE);
    return err;
}

static struct error *with_regex(struct arena *arena, struct expr *call) {
    return regex_compile_in(arena, call->operands[call->count - 1]->constant.text, &call->regex);
}

/* clang-format off */
const struct expr_builtin builtin_general[] = {
    {{"any", "table, condition", "whether a row meets the condition"},
     "tb", NULL, call_any, TYPE_BOOLEAN},
    {{"count", "table, condition", "how many rows do"},
     "tb", NULL, call_count, TYPE_NUMBER},
    {{"sum", "table, condition, number", "the sum over those rows"},
     "tbn", typed_as_number, call_sum, TYPE_MEASURE},
    {{"pick", "table, condition, value", "the value for the first such row"},
     "tbx", typed_as_last, call_pick, TYPE_MEASURE},
    {{"known", "value", "whether the bundle has the value or the metric"},
     "a", NULL, call_known, TYPE_BOOLEAN},
    {{"surely", "condition", "whether it is known to hold; false where a value is missing"},
     "b", NULL, call_surely, TYPE_BOOLEAN},
    {{"otherwise", "value, fallback", "the value, or the fallback where it is missing"},
     "xx", typed_as_last_two, call_otherwise, TYPE_MEASURE},
    {{"if", "condition, value, value", "the first value if the condition holds, else the second"},
     "bxx", typed_as_last_two, call_if, TYPE_MEASURE},
    {{"min", "number, number", "the smaller"},
     "nn", typed_as_number, call_min, TYPE_MEASURE},
    {{"max", "number, number", "the larger"},
     "nn", typed_as_number, call_max, TYPE_MEASURE},
    {{"record", "\"name\", \"path\"", "the value at a path such as Config.Version in the latest NAME.json"},
     "ss", NULL, call_record, TYPE_RECORD},
    {{"records", "\"name\", \"path\"", "all values at a path in which * takes every item"},
     "ss", NULL, call_records, TYPE_STACK},
    {{"matches", "list, \"regex\"", "how many of a stack's functions, or of records(), match"},
     "ls", with_regex, call_matches, TYPE_NUMBER},
    {{"where", "list, list, \"regex\"", "the items of the first list at whose place the second matches"},
     "lls", with_regex, call_where, TYPE_STACK},
    {{"join", "list", "the first five items as text, with commas"},
     "l", NULL, call_join, TYPE_TEXT},
    {{"has", "list, text", "whether a stack, or records(), has exactly that"},
     "lw", NULL, call_has, TYPE_BOOLEAN},
    {{"frames", "stack, function, number", "that many frames, from the function outwards"},
     "lwn", NULL, call_frames, TYPE_STACK},
    {.parameters = NULL},
};
/* clang-format on */
