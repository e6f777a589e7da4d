#include "expr/expr.h"

#include <math.h>

#include "support/test.h"

struct job {
    const char *function, *version, *note;
    double share, size, wait, unknown;
    bool busy;
    struct texts stack;
    struct numbers sizes;
};

static const struct schema_column job_columns[] = {
    COLUMN(job, function, TYPE_FUNCTION, "its function"),
    COLUMN(job, version, TYPE_VERSION, "its version"),
    COLUMN(job, note, TYPE_TEXT, "a note"),
    COLUMN(job, share, TYPE_SHARE, "its share"),
    COLUMN(job, size, TYPE_BYTES, "its size"),
    COLUMN(job, wait, TYPE_SECONDS, "its wait"),
    COLUMN(job, unknown, TYPE_NUMBER, "the answer"),
    COLUMN(job, busy, TYPE_BOOLEAN, "whether it is busy"),
    COLUMN(job, stack, TYPE_STACK, "its stack"),
    COLUMN(job, sizes, TYPE_SIZES, "its sizes"),
    {0},
};

static const struct schema jobs_schema = {"jobs", "", sizeof(struct job), job_columns};
static const struct schema lost_schema = {"lost", "", sizeof(struct job), job_columns};

static const char *const frames[] = {"lib.leaf", "example.com/app.(*T).Run", "main.main"};
static const double sizes[] = {1024, 2048};
static const struct job jobs[] = {
    {"example.com/app.(*T).Run", "v1.15.3+ent", NULL, 0.43, 10 << 20, 90, NAN, true, {frames, 3}, {sizes, 2}},
    {"main.second", "1.2", "two", 0.07, 2 << 20, 1, 42, false, {0}, {0}},
    {"main.third", "1.2", "three", 0.5, 1 << 20, 1, 7, true, {0}, {0}},
};

static const struct rows *find_table(void *context, const struct schema *schema) {
    static const struct rows present = {jobs, COUNT_OF(jobs), NULL};
    static const struct rows lost = {.missing = "the table was lost"};
    return schema == &jobs_schema ? &present : &lost;
}

static bool passes(const struct label_matcher *test, const char *value) {
    return (test->regex ? regex_matches(test->regex, bytes_of(value)) : strcmp(test->text, value) == 0) !=
           test->negated;
}

/* "queue" has the label code="503", and "once" has one reading. */
static struct metric_reading find_metric(void *context, const struct metric_query *query) {
    static const double times[] = {0, 10, 20, 30, 40};
    static const double values[] = {10, 20, 900, 40, 50};
    if (strcmp(query->name, "once") == 0)
        return (struct metric_reading){NULL, times, {values, 1}, NAN, NAN};
    bool found = strcmp(query->name, "queue") == 0;
    for (size_t i = 0; i < query->matcher_count; i++)
        found = found && passes(&query->matchers[i], strcmp(query->matchers[i].key, "code") == 0 ? "503" : "");
    return found ? (struct metric_reading){NULL, times, {values, 5}, 80, 40}
                 : (struct metric_reading){.missing = "no such metric"};
}

static struct value find_quantile(void *context, const struct metric_query *query, double quantile) {
    return (struct value){.number = 2 * quantile};
}

static struct value find_records(void *context, const char *name, const char *path) {
    static const char *const numbers[] = {"10", "9", "4"};
    static const char *const words[] = {"alive"};
    return strcmp(name, "numbers") == 0 ? (struct value){.texts = {numbers, 3}}
           : strcmp(name, "words") == 0 ? (struct value){.texts = {words, 1}}
                                        : (struct value){.missing = "no such record"};
}

static void shorten(struct buffer *out, const char *function) {
    buffer_add(out, bytes_base_name(bytes_of(function)));
}

static struct expr_scope scope_in(struct arena *arena) {
    static const struct schema *const tables[] = {&jobs_schema, &lost_schema, NULL};
    return (struct expr_scope){
        .arena = arena, .tables = tables, .rows = {{"row", &jobs_schema, false}}, .row_count = 1};
}

static struct expr_env world_in(struct arena *arena) {
    return (struct expr_env){.arena = arena,
                             .table = find_table,
                             .metric = find_metric,
                             .quantile = find_quantile,
                             .records = find_records,
                             .add_short_name = shorten,
                             .rows = {jobs}};
}

static const char *shown(struct arena *arena, const struct expr *expr) {
    struct expr_env world = world_in(arena);
    struct value value = expr_evaluate(expr, &world);
    AUTO_BUFFER text = {0};
    if (!value.missing)
        value_format(&text, &value, expr_type(expr));
    return value.missing ? arena_printf(arena, "? %s", value.missing) : arena_copy(arena, buffer_bytes(&text));
}

/* Each pair is a text and what comes of it: a value, "? reason", or "OFFSET: error", of which the start is enough. */
static void check_all(const char *const (*cases)[2], size_t count, bool templates) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO(arena) arena = arena_new();
        struct expr_scope scope = scope_in(arena);
        const struct expr *expr = NULL;
        size_t at = 0;
        AUTO(error) err = (templates ? expr_compile_template : expr_compile)(&scope, bytes_of(cases[i][0]), &expr, &at);
        const char *result = err ? arena_printf(arena, "%zu: %s", at, error_message(err)) : shown(arena, expr);
        if (err ? !strchr(cases[i][1], ':') || !bytes_starts_with(bytes_of(result), cases[i][1])
                : strcmp(result, cases[i][1]) != 0) {
            wrong++;
            print_error("%s\n  gives    %s\n  expected %s\n", cases[i][0], result, cases[i][1]);
        }
    }
    assert_int_equal(wrong, 0);
}

#define CHECK(templates, ...) \
    static const char *const cases[][2] = {__VA_ARGS__}; \
    check_all(cases, COUNT_OF(cases), templates)

/* clang-format off */
static void units_go_through_arithmetic(void **state) {
    CHECK(false,
          {"25%", "25.0%"},
          {"1m30s", "1m30s"},
          {"1GiB / 1MiB", "1,024"},
          {"1MB == 1000kB and 1MiB > 1MB", "true"},
          {"size / 2s", "5.0 MiB/s"},
          {"2MiB/s * 5s == size", "true"},
          {"1GiB / 1MiB/s", "1024.0s"},
          {"30 / 1m < 1/s", "true"},
          {"size/size", "1"},
          {"50% * size", "5.0 MiB"},
          {"share == 0.43 and size > 0", "true"},
          {"max(size, 1GiB)", "1.0 GiB"},
          {"min(wait, 1m) == 60s", "true"});
}

static void operators_bind_as_in_arithmetic_and_logic(void **state) {
    CHECK(false,
          {"1 + 2 * 3", "7"},
          {"(1 + 2) * 3", "9"},
          {"10 - 4 - 3", "3"},
          {"24 / 4 / 2", "3"},
          {"2 * -3 + 1", "-5"},
          {"true or false and false", "true"},
          {"not false and false", "false"},
          {"not 1 > 2", "true"},
          {"1 <= 1 and 1 >= 1 and 1 != 2 and not 1 < 1", "true"},
          {"busy == true\n  and row.busy", "true"});
}

static void a_missing_value_spreads_unless_the_rest_decides(void **state) {
    CHECK(false,
          {"unknown + 1 > 0", "? the bundle does not show the answer"},
          {"not unknown > 0", "? the bundle does not show the answer"},
          {"note !~ 'x'", "? the bundle does not show a note"},
          {"unknown > 0 and true", "? the bundle does not show the answer"},
          {"false or unknown > 0", "? the bundle does not show the answer"},
          {"unknown > 0 and false", "false"},
          {"unknown > 0 or true", "true"},
          {"known(unknown)", "false"},
          {"otherwise(unknown, 5)", "5"},
          {"if(busy, 1, unknown)", "1"},
          {"if(unknown > 0, 1, 1)", "? the bundle does not show the answer"},
          {"max(unknown, 1)", "? the bundle does not show the answer"},
          {"1 / 0", "? 1 / 0 has no finite value"});
}

static void versions_are_ordered_by_their_numbers(void **state) {
    CHECK(false,
          {"version > '1.9.9' and version < '1.100'", "true"},
          {"version == '1.15.3' and version == '1.15.3.0'", "true"},
          {"version > '1.15.3-rc2'", "true"},
          {"'1.16' > version", "true"},
          {"version =~ 'ent$'", "true"});
    assert_true(value_compare_versions("1.15.0-rc2", "1.15.0-rc10") < 0);
}

static void text_and_stacks_are_matched(void **state) {
    CHECK(false,
          {"function =~ '\\(\\*T\\)'", "true"},
          {"stack =~ '^main\\.' and stack !~ '^net'", "true"},
          {"matches(stack, 'a')", "3"},
          {"has(stack, function) and not has(stack, 'main')", "true"},
          {"frames(stack, function, 1)", "example.com/app.(*T).Run"},
          {"frames(stack, 'other', 1)", "? the function is not on the stack"});
}

static void functions_run_over_tables(void **state) {
    CHECK(false,
          {"count(jobs, busy)", "2"},
          {"sum(jobs, busy, size)", "11.0 MiB"},
          {"pick(jobs, share > row.share, function)", "main.third"},
          {"pick(jobs, false, size)", "? no row of jobs fits"},
          {"any(jobs, share < 10%) and share == 43%", "true"},
          {"any(jobs, unknown == 7)", "true"},
          {"any(jobs, unknown == 8)", "? the bundle does not show the answer"},
          {"any(lost, true)", "? the table was lost"});
}

static void records_serve_as_numbers_or_as_text(void **state) {
    CHECK(false,
          {"record('numbers', 'a') > 9", "true"},
          {"record('words', 'a') == 'alive'", "true"},
          {"record('words', 'a') > 9", "? record('words', 'a') is not a number"},
          {"matches(records('numbers', '*'), '^4$')", "1"},
          {"join(where(stack, records('numbers', '*'), '^(10|4)$'))", "lib.leaf, main.main"},
          {"where(stack, records('words', '*'), '')", "? the lists in where() differ in length"},
          {"record('other', 'a')", "? no such record"});
}

static void a_metric_is_summed_up_robustly(void **state) {
    CHECK(false,
          {"first(metric('queue')) + last(metric('queue'))", "60"},
          {"most(metric('queue')) - least(metric('queue'))", "890"},
          {"median(metric('queue'))", "40"},
          {"span(metric('queue'))", "40s"},
          {"slope(metric('queue'))", "1"},
          {"growth(metric('queue'))", "40"},
          {"rising(metric('queue'))", "75.0%"},
          {"increase(metric('queue')) == 80 and rate(metric('queue')) == 2/s", "true"},
          {"quantile(metric('queue'), 50%)", "1"},
          {"values(metric('queue'))", "10 → 20 → 900 → 40 → 50"},
          {"slope(metric('once'))", "? needs more readings of once than the bundle's 1"},
          {"last(metric('other'))", "? no such metric"},
          {"known(metric('queue', 'code=~\"5..\", verb!=\"GET\"'))", "true"},
          {"known(metric('queue', 'code=503'))", "true"},
          {"known(metric('queue', 'code=~\"5\"'))", "false"},
          {"known(metric('queue', 'code!~\"4..|5..\"'))", "false"});
}

static void templates_show_values_with_their_units(void **state) {
    CHECK(true,
          {"{share} of {size}, {{as is}}", "43.0% of 10.0 MiB, {as is}"},
          {"{function} or {function:full}", "app.(*T).Run or example.com/app.(*T).Run"},
          {"{function:regex}", "app\\.\\(\\*T\\)\\.Run"},
          {"{stack}", "lib.leaf ← app.(*T).Run ← main.main"},
          {"{sizes}", "1.0 KiB → 2.0 KiB"},
          {"{wait:duration}, {2048:bytes/s}", "1m30s, 2.0 KiB/s"},
          {"{if(busy, 'a: }', '')}", "a: }"},
          {"it is {note}", "? the bundle does not show a note"},
          {"a {share", "2: this \"{\" is never closed"},
          {"a {share} b {sise}", "13: unknown column \"sise\""},
          {"a {share:full}", "9: share can't be shown as \"full\""},
          {"a {}", "3: expected a value"},
          {"{metric('queue')}", "1: a metric has many values"});
}

static void each_mistake_is_named_with_its_position(void **state) {
    CHECK(false,
          {"busy and shaer > 0", "9: unknown column \"shaer\"; did you mean \"share\"?"},
          {"zzzzzz", "0: unknown column \"zzzzzz\"; `rules explain` lists"},
          {"1 + cuont(jobs, true)", "4: unknown function \"cuont\"; did you mean \"count\"?"},
          {"any(job, true)", "4: unknown table \"job\"; did you mean \"jobs\"?"},
          {"any(jobs)", "8: expected a comma and a condition"},
          {"max(1 2)", "6: expected a comma or \")\""},
          {"(1 + 2", "6: expected \")\", but the expression ends"},
          {"1 +", "3: expected a value, but the expression ends"},
          {"busy && busy", "5: expected an operator, but found \"&&\"; write \"and\""},
          {"busy || busy", "5: expected an operator, but found \"||\"; write \"or\""},
          {"share = 1", "6: expected an operator, but found \"=\"; write \"==\""},
          {"!busy", "0: expected a value, but found \"!busy\"; write \"not\""},
          {"note == 'x", "8: this quote is never closed"},
          {"size > 10XB", "7: \"10XB\" is not an amount"},
          {"size > 1e999", "7: \"1e999\" is not an amount"},
          {"version > 1.15.3", "10: \"1.15.3\" is not an amount"},
          {"version > 1.15", "8: put a version in quotes: \"1.15\""},
          {"size > 5s", "5: the units differ: size is bytes, and 5s is duration"},
          {"size > 100", "5: the units differ"},
          {"share > 25", "6: share is a share; did you mean 25%?"},
          {"25 < share", "3: share is a share; did you mean 25%?"},
          {"size and busy", "5: size is of type bytes, where a condition is needed"},
          {"note + 1", "5: note is of type text, where a number is needed"},
          {"note < 'x'", "5: note is of type text, where a number or a version is needed"},
          {"stack == stack", "6: stack is of type stack, where a single value is needed"},
          {"size =~ 'x'", "5: size is of type bytes, where text or a stack is needed"},
          {"note =~ note", "5: note is of type text, where text in quotes is needed"},
          {"note =~ '('", "5: "},
          {"if(busy, 1, 'x')", "0: 'x' is of type text, where number is needed"},
          {"has(note, note)", "0: note is of type text, where a stack or records(…) is needed"},
          {"has(stack, 1)", "0: 1 is of type number, where text is needed"},
          {"last('queue')", "0: 'queue' is of type text, where metric(\"name\") is needed"},
          {"metric('queue') > 1", "16: a metric has many values"},
          {"known(metric('queue', 'code'))", "6: labels are tested as in"},
          {"max(1)", "0: max() is given too few values"},
          {"max(1, 2, 3)", "0: max() is given too many values"});
}
/* clang-format on */

static const struct expr *compiled(const struct expr_scope *scope, const char *text) {
    const struct expr *expr = NULL;
    size_t at = 0;
    assert_ok(expr_compile(scope, bytes_of(text), &expr, &at));
    return expr;
}

static struct error *refusal(const struct expr_scope *scope, const char *text) {
    const struct expr *expr = NULL;
    size_t at = 0;
    return expr_compile(scope, bytes_of(text), &expr, &at);
}

static const char *nested(struct arena *arena, const char *before, const char *after, int depth) {
    const char *text = "false";
    while (depth--)
        text = arena_printf(arena, "%s%s%s", before, text, after);
    return text;
}

static void an_explanation_shows_each_condition_with_its_values(void **state) {
    AUTO(arena) arena = arena_new();
    struct expr_scope scope = scope_in(arena);
    const struct expr_name large = {"large", compiled(&scope, "size > 1GiB or unknown > 1")};
    scope.names = &large;
    scope.name_count = 1;
    struct expr_env world = world_in(arena);
    AUTO_BUFFER text = {0};
    expr_explain(compiled(&scope, "busy and large and otherwise(share\n  >= 50%, true)"), &world, &text);
    assert_string_equal(buffer_text(&text), "yes  busy\n"
                                            "?    large: any of\n"
                                            "     no   size > 1GiB   with size = 10.0 MiB\n"
                                            "     ?    unknown > 1   with unknown unknown\n"
                                            "no   otherwise(share >= 50%, true)   with share = 43.0%\n");
}

static void names_that_double_each_other_meet_a_limit(void **state) {
    AUTO(arena) arena = arena_new();
    struct expr_scope scope = scope_in(arena);
    struct expr_name name = {"twice", compiled(&scope, "1")};
    scope.names = &name;
    scope.name_count = 1;
    for (int i = 0; i < 8; i++)
        name.expr = compiled(&scope, "twice + twice");
    assert_string_equal(shown(arena, name.expr), "256");
    assert_fails_with(refusal(&scope, "twice + twice"), "past the limit of 2000 parts");
}

static void nesting_meets_a_limit(void **state) {
    AUTO(arena) arena = arena_new();
    struct expr_scope scope = scope_in(arena);
    assert_fails_with(refusal(&scope, nested(arena, "(", ")", 1000)), "past the limit of 200 levels");
    assert_fails_with(refusal(&scope, nested(arena, "not ", "", 1000)), "past the limit of 200 levels");
    assert_fails_with(refusal(&scope, nested(arena, "", " or false", 1000)), "past the limit of 200 levels");
    assert_fails_with(refusal(&scope, nested(arena, "any(jobs, ", ")", EXPR_MAX_ROWS)), "nested too deeply");
}

static const struct rows *many_rows(void *rows, const struct schema *schema) {
    return rows;
}

static void tables_within_tables_give_up_and_say_so(void **state) {
    enum { ROWS = 1000 };
    AUTO(arena) arena = arena_new();
    struct expr_scope scope = scope_in(arena);
    struct expr_env world = world_in(arena);
    world.table = many_rows;
    world.context = &(struct rows){arena_array(arena, struct job, ROWS), ROWS, NULL};
    assert_null(expr_evaluate(compiled(&scope, nested(arena, "any(jobs, ", ")", 2)), &world).missing);
    assert_contains(expr_evaluate(compiled(&scope, nested(arena, "any(jobs, ", ")", 4)), &world).missing,
                    "too many steps");
    assert_null(expr_evaluate(compiled(&scope, "any(jobs, busy)"), &world).missing);
}

static void random_text_is_refused_or_has_a_value(void **state) {
    static const char *const pieces[] = {
        "share",
        "size",
        "busy",
        "note",
        "stack",
        "version",
        "unknown",
        "sizes",
        "function",
        " and ",
        " or ",
        "not ",
        " + ",
        "-",
        " * ",
        "/",
        " < ",
        " == ",
        " =~ ",
        "(",
        ")",
        ")",
        ", ",
        "1",
        "0",
        "25%",
        "1e308",
        "5s",
        "1MiB",
        "'a'",
        "'",
        "{",
        "}",
        ":bytes",
        ":regex",
        "\xff",
        "if(",
        "known(",
        "max(",
        "last(",
        "has(",
        "frames(",
        "values(",
        "otherwise(",
        "any(jobs, ",
        "sum(jobs, busy, ",
        "pick(jobs, busy, ",
        "metric('queue')",
        "record('words', '')",
        "record('numbers', '')",
    };
    uint64_t seed = 7;
    size_t accepted = 0;
    for (int round = 0; round < 30000; round++) {
        AUTO(arena) arena = arena_new();
        struct expr_scope scope = scope_in(arena);
        bool template = round % 2;
        AUTO_BUFFER text = {0};
        buffer_add_text(&text, template ? "{" : "");
        for (uint64_t count = 1 + test_random(&seed) % 6; count--;)
            buffer_add_text(&text, pieces[test_random(&seed) % COUNT_OF(pieces)]);
        buffer_add_text(&text, template ? "}" : "");
        const struct expr *expr = NULL;
        size_t at = 0;
        AUTO(error) err = (template ? expr_compile_template : expr_compile)(&scope, buffer_bytes(&text), &expr, &at);
        assert_true(!err || at <= text.length);
        if (!err && expr_type(expr) != TYPE_METRIC)
            accepted += shown(arena, expr) != NULL;
    }
    assert_true(accepted > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_go_through_arithmetic),
        cmocka_unit_test(operators_bind_as_in_arithmetic_and_logic),
        cmocka_unit_test(a_missing_value_spreads_unless_the_rest_decides),
        cmocka_unit_test(versions_are_ordered_by_their_numbers),
        cmocka_unit_test(text_and_stacks_are_matched),
        cmocka_unit_test(functions_run_over_tables),
        cmocka_unit_test(records_serve_as_numbers_or_as_text),
        cmocka_unit_test(a_metric_is_summed_up_robustly),
        cmocka_unit_test(templates_show_values_with_their_units),
        cmocka_unit_test(each_mistake_is_named_with_its_position),
        cmocka_unit_test(an_explanation_shows_each_condition_with_its_values),
        cmocka_unit_test(names_that_double_each_other_meet_a_limit),
        cmocka_unit_test(nesting_meets_a_limit),
        cmocka_unit_test(tables_within_tables_give_up_and_say_so),
        cmocka_unit_test(random_text_is_refused_or_has_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
