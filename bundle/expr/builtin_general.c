/* The built-in functions over tables, records, lists and single values. */
#include <math.h>

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/vec.h"
#include "expr/ast.h"

/* The steps that each call over a table has taken so far. The cost of nested calls depends on the sizes of the tables,
 * so MAX_EXPRESSION_STEPS can be enforced only during evaluation. */
struct expr_step_counts {
    struct interner *calls;
    VEC(size_t) steps;
};

static void free_step_counts(void *object) {
    struct expr_step_counts *counts = object;
    interner_free(counts->calls);
    vec_free(&counts->steps);
}

/* Returns the index of the call's counter in `steps`. */
static uint32_t step_counter_of(const struct expr *call, struct expr_env *env) {
    if (!env->step_counts) {
        env->step_counts = arena_one(env->arena, struct expr_step_counts);
        env->step_counts->calls = interner_new();
        arena_defer(env->arena, free_step_counts, env->step_counts);
    }
    uintptr_t key = (uintptr_t)call;
    return interner_add(env->step_counts->calls, KEY_OF(key));
}

/* The result of a scan, over the rows that meet the call's condition. */
struct table_scan {
    const char *missing; /* set if the table is missing, or a value was for some row */
    size_t count;
    double sum;
    const void *first;
};

/* Evaluates the call's operands for the current row, and returns why one is missing, or NULL. */
static const char *scan_row(const struct expr *call, struct expr_env *env, bool stop_at_first,
                            struct table_scan *scan) {
    struct value condition = expr_evaluate(call->operands[0], env);
    if (!value_is_true(condition))
        return condition.missing;
    if (scan->count == 0)
        scan->first = env->rows[call->row];
    scan->count++;
    if (stop_at_first || call->count == 1)
        return NULL;
    struct value term = evaluate_number(call->operands[1], env);
    scan->sum += term.number;
    return term.missing;
}

static struct table_scan scan_table(const struct expr *call, struct expr_env *env, bool stop_at_first) {
    const struct rows *table = env->table(env->context, call->table);
    struct table_scan scan = {.missing = table->missing};
    const void *saved_row = env->rows[call->row];
    uint32_t counter = step_counter_of(call, env);
    for (size_t i = 0; i < table->count && !(stop_at_first && scan.first); i++) {
        size_t *steps = vec_at(&env->step_counts->steps, counter);
        *steps += call->node_count;
        if (*steps > MAX_EXPRESSION_STEPS) {
            scan.missing = "it takes too many steps on this bundle; use fewer tables within each other";
            break;
        }
        env->rows[call->row] = schema_row(table, call->table, i);
        const char *missing = scan_row(call, env, stop_at_first, &scan);
        if (!scan.missing)
            scan.missing = missing;
    }
    env->rows[call->row] = saved_row;
    return scan;
}

static struct value call_any(const struct expr *call, struct expr_env *env) {
    struct table_scan scan = scan_table(call, env, true);
    if (scan.first)
        return value_boolean(true);
    return (struct value){.missing = scan.missing};
}

static struct value call_count(const struct expr *call, struct expr_env *env) {
    struct table_scan scan = scan_table(call, env, false);
    return (struct value){.missing = scan.missing, .number = (double)scan.count};
}

static struct value call_sum(const struct expr *call, struct expr_env *env) {
    struct table_scan scan = scan_table(call, env, false);
    return (struct value){.missing = scan.missing, .number = scan.sum};
}

static struct value call_pick(const struct expr *call, struct expr_env *env) {
    struct table_scan scan = scan_table(call, env, true);
    if (!scan.first && scan.missing)
        return (struct value){.missing = scan.missing};
    if (!scan.first)
        return (struct value){.missing = arena_printf(env->arena, "no row of %s fits", call->table->name)};
    const void *saved_row = env->rows[call->row];
    env->rows[call->row] = scan.first;
    struct value picked = expr_evaluate(call->operands[1], env);
    env->rows[call->row] = saved_row;
    return picked;
}

static struct value call_known(const struct expr *call, struct expr_env *env) {
    return value_boolean(!expr_evaluate(call->operands[0], env).missing);
}

static struct value call_surely(const struct expr *call, struct expr_env *env) {
    return value_boolean(value_is_true(expr_evaluate(call->operands[0], env)));
}

static struct value call_otherwise(const struct expr *call, struct expr_env *env) {
    struct value value = evaluate_as(call->type, call->operands[0], env);
    if (!value.missing)
        return value;
    return evaluate_as(call->type, call->operands[1], env);
}

static struct value call_if(const struct expr *call, struct expr_env *env) {
    struct value condition = expr_evaluate(call->operands[0], env);
    if (condition.missing)
        return condition;
    const struct expr *branch = value_is_true(condition) ? call->operands[1] : call->operands[2];
    return evaluate_as(call->type, branch, env);
}

static struct value min_or_max(const struct expr *call, struct expr_env *env, double (*choose)(double, double)) {
    struct value a = evaluate_number(call->operands[0], env);
    struct value b = evaluate_number(call->operands[1], env);
    return (struct value){.missing = a.missing ? a.missing : b.missing, .number = choose(a.number, b.number)};
}

static struct value call_min(const struct expr *call, struct expr_env *env) {
    return min_or_max(call, env, fmin);
}

static struct value call_max(const struct expr *call, struct expr_env *env) {
    return min_or_max(call, env, fmax);
}

static struct value call_records(const struct expr *call, struct expr_env *env) {
    return env->records(env->context, call->operands[0]->constant.text, call->operands[1]->constant.text);
}

static struct value call_record(const struct expr *call, struct expr_env *env) {
    struct value all = call_records(call, env);
    if (all.missing)
        return all;
    struct value first = {.text = all.texts.items[0]};
    if (!bytes_to_double(bytes_of(first.text), &first.number))
        first.number = NAN;
    return first;
}

static struct value call_matches(const struct expr *call, struct expr_env *env) {
    struct value list = expr_evaluate(call->operands[0], env);
    struct value count = {.missing = list.missing};
    for (size_t i = 0; i < list.texts.count; i++)
        if (regex_matches(call->regex, bytes_of(list.texts.items[i])))
            count.number++;
    return count;
}

static struct value call_where(const struct expr *call, struct expr_env *env) {
    struct value items = expr_evaluate(call->operands[0], env);
    struct value tested = expr_evaluate(call->operands[1], env);
    if (items.missing)
        return items;
    if (tested.missing)
        return tested;
    if (items.texts.count != tested.texts.count)
        return (struct value){.missing = "the lists in where() differ in length"};
    AUTO_VEC(const char *) kept = {0};
    for (size_t i = 0; i < items.texts.count; i++)
        if (regex_matches(call->regex, bytes_of(tested.texts.items[i])))
            vec_push(&kept, items.texts.items[i]);
    return (struct value){.texts = {arena_copy_vec(env->arena, &kept), kept.count}};
}

static struct value call_join(const struct expr *call, struct expr_env *env) {
    enum { MAX_SHOWN = 5 };
    struct value list = expr_evaluate(call->operands[0], env);
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < MIN(list.texts.count, MAX_SHOWN); i++) {
        if (i > 0)
            buffer_add_text(&text, ", ");
        buffer_add_text(&text, list.texts.items[i]);
    }
    if (list.texts.count > MAX_SHOWN)
        buffer_printf(&text, " and %zu more", list.texts.count - MAX_SHOWN);
    return (struct value){.missing = list.missing, .text = arena_copy(env->arena, buffer_bytes(&text))};
}

/* The part of a stack from a function to the root. It is empty if the function is not on the stack. */
static struct value stack_from(const struct expr *call, struct expr_env *env) {
    struct value stack = expr_evaluate(call->operands[0], env);
    struct value function = expr_evaluate(call->operands[1], env);
    if (stack.missing)
        return stack;
    if (function.missing)
        return function;
    while (stack.texts.count && strcmp(stack.texts.items[0], function.text) != 0)
        stack.texts = (struct texts){stack.texts.items + 1, stack.texts.count - 1};
    return stack;
}

static struct value call_has(const struct expr *call, struct expr_env *env) {
    struct value rest = stack_from(call, env);
    return (struct value){.missing = rest.missing, .number = rest.texts.count > 0};
}

static struct value call_frames(const struct expr *call, struct expr_env *env) {
    struct value frames = stack_from(call, env);
    struct value max_count = evaluate_number(call->operands[2], env);
    if (max_count.missing)
        return max_count;
    if (frames.missing)
        return (struct value){.missing = frames.missing};
    if (frames.texts.count == 0)
        return (struct value){.missing = "the function is not on the stack"};
    frames.texts.count = (size_t)fmin((double)frames.texts.count, fmax(max_count.number, 1));
    return frames;
}

static struct error *prepare_type_of_last(struct arena *arena, struct expr *call) {
    (void)arena;
    call->type = call->operands[call->count - 1]->type;
    return NULL;
}

static struct error *prepare_common_type(struct arena *arena, struct expr *call) {
    (void)arena;
    return typecheck_common_type(call->operands[call->count - 2], call->operands[call->count - 1], &call->type);
}

/* A record's value is used as a number of unknown unit. */
static struct error *prepare_numeric_type(struct arena *arena, struct expr *call) {
    struct error *err = call->table ? prepare_type_of_last(arena, call) : prepare_common_type(arena, call);
    if (call->type > TYPE_MEASURE)
        call->type = TYPE_MEASURE;
    return err;
}

static struct error *prepare_regex(struct arena *arena, struct expr *call) {
    return regex_compile_in(arena, call->operands[call->count - 1]->constant.text, &call->regex);
}

/* clang-format off */
const struct expr_builtin builtin_general[] = {
    {{"any", "table, condition", "whether a row meets the condition"},
     "tb", NULL, call_any, TYPE_BOOLEAN},
    {{"count", "table, condition", "how many rows do"},
     "tb", NULL, call_count, TYPE_NUMBER},
    {{"sum", "table, condition, number", "the sum over those rows"},
     "tbn", prepare_numeric_type, call_sum, TYPE_MEASURE},
    {{"pick", "table, condition, value", "the value for the first such row"},
     "tbx", prepare_type_of_last, call_pick, TYPE_MEASURE},
    {{"known", "value", "whether the bundle has the value or the metric"},
     "a", NULL, call_known, TYPE_BOOLEAN},
    {{"surely", "condition", "whether it is known to hold; false where a value is missing"},
     "b", NULL, call_surely, TYPE_BOOLEAN},
    {{"otherwise", "value, fallback", "the value, or the fallback where it is missing"},
     "xx", prepare_common_type, call_otherwise, TYPE_MEASURE},
    {{"if", "condition, value, value", "the first value if the condition holds, else the second"},
     "bxx", prepare_common_type, call_if, TYPE_MEASURE},
    {{"min", "number, number", "the smaller"},
     "nn", prepare_numeric_type, call_min, TYPE_MEASURE},
    {{"max", "number, number", "the larger"},
     "nn", prepare_numeric_type, call_max, TYPE_MEASURE},
    {{"record", "\"name\", \"path\"", "the value at a path such as Config.Version in the latest NAME.json"},
     "ss", NULL, call_record, TYPE_RECORD},
    {{"records", "\"name\", \"path\"", "all values at a path in which * takes every item"},
     "ss", NULL, call_records, TYPE_STACK},
    {{"matches", "list, \"regex\"", "how many of a stack's functions, or of records(), match"},
     "ls", prepare_regex, call_matches, TYPE_NUMBER},
    {{"where", "list, list, \"regex\"", "the items of the first list at whose place the second matches"},
     "lls", prepare_regex, call_where, TYPE_STACK},
    {{"join", "list", "the first five items as text, with commas"},
     "l", NULL, call_join, TYPE_TEXT},
    {{"has", "list, text", "whether a stack, or records(), has exactly that"},
     "lw", NULL, call_has, TYPE_BOOLEAN},
    {{"frames", "stack, function, number", "that many frames, from the function outwards"},
     "lwn", NULL, call_frames, TYPE_STACK},
    {.parameters = NULL},
};
/* clang-format on */
