/* What people write for triage: expressions, rule files and the cases that test them. */
#include "base/embedded_file.h"
#include "engine/rule_lint.h"
#include "engine/testing/fixture.h"
#include "facts/facts.h"
#include "fuzz.h"
#include "report/report.h"

/* By the linker's --wrap. Compiling the built-in rules for each input would take nearly all the time. */
extern const struct embedded_file real_rules[] __asm__("__real_built_in_rules");
struct embedded_file wrapped_rules[64] __asm__("__wrap_built_in_rules");

__attribute__((constructor)) static void use_built_in_rules(void) {
    for (size_t i = 0; real_rules[i].name; i++)
        wrapped_rules[i] = real_rules[i];
}

static const struct bundle *sample_bundle(void) {
    static const char text[] = "snapshots: 3\n"
                               "service: consul\n"
                               "version: 1.15.3\n"
                               "cpu: [{stack: net/http.(*conn).serve; main.handle; main.hash, cores: 2}]\n"
                               "heap: [{stack: main.main; main.keep, in_use: 10MiB..90MiB}]\n"
                               "goroutines: [{stack: main.wait; runtime.gopark, count: 10..900}]\n"
                               "metrics: {go_goroutines: 10..900, 'a_total{code=\"503\"}': 1..50,\n"
                               "  'h_bucket{le=\"1\"}': 1..5, 'h_bucket{le=\"+Inf\"}': 2..9}\n"
                               "records: {agent: {Config: {Version: 1.2.3, Ports: [1, 2]}}}\n";
    static struct arena *arena;
    static struct bundle *bundle;
    struct yaml_node *test = NULL;
    if (!bundle) {
        arena = arena_new();
        fuzz_require(fuzz_accepted(yaml_parse(arena, "sample", bytes_of(text), &test)));
        fuzz_require(fuzz_accepted(fixture_build_bundle(test, &bundle)));
    }
    return bundle;
}

static struct facts *sample_facts(void) {
    static struct rulebook *book;
    static struct facts *facts;
    if (!facts) {
        const struct bundle *bundle = sample_bundle();
        fuzz_require(fuzz_accepted(rulebook_load(NULL, 0, &book)));
        facts = facts_new(book->arena, bundle->pool, bundle->targets.items[0], &book->config, NULL);
    }
    return facts;
}

static void evaluate(struct arena *arena, const struct expr *expr) {
    struct expr_env world = table_registry_world(sample_facts());
    world.arena = arena;
    world.add_short_name = report_add_short_name;
    struct value value = expr_evaluate(expr, &world);
    AUTO_BUFFER shown = {0};
    if (!value.missing)
        value_format(&shown, &value, expr_type(expr));
    expr_explain(expr, &world, &shown);
}

static void read_expression(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct expr_scope scope = table_registry_scope(arena);
    bool is_template = bytes_consume(&input, "T");
    const struct expr *expr = NULL;
    size_t error_at = 0;
    if (fuzz_accepted((is_template ? expr_compile_template : expr_compile)(&scope, input, &expr, &error_at)))
        evaluate(arena, expr);
    else
        fuzz_require(error_at <= input.length);
}

static bool is_command(const char *name) {
    return *name == 't';
}

/* The second file changes the first, as a team's file changes the built-in ones. */
static void read_rules(struct bytes input) {
    struct fuzz_part first = {0}, second = {0};
    fuzz_next_part(&input, &first);
    size_t count = fuzz_next_part(&input, &second) ? 2 : 1;
    AUTO(fuzz_file) base = fuzz_file_new(first.content);
    AUTO(fuzz_file) changes = fuzz_file_new(second.content);
    AUTO(rulebook) book = NULL;
    wrapped_rules[0].name = NULL;
    if (!fuzz_accepted(rulebook_load((const char *[]){base->path, changes->path}, count, &book)))
        return;
    rule_lint(book->arena, book, is_command);
    diagnosis_free(diagnosis_make(book, sample_bundle(), report_add_short_name));
}

static void read_case(struct bytes input) {
    AUTO(arena) arena = arena_new();
    AUTO(bundle) bundle = NULL;
    AUTO(bundle) baseline = NULL;
    struct yaml_node *test = NULL;
    if (!fuzz_accepted(yaml_parse(arena, "case.yaml", input, &test)))
        return;
    const struct yaml_node *earlier = yaml_get(test, "baseline");
    bool names_a_path = yaml_get(test, "bundle") || yaml_get(earlier, "bundle");
    if (!names_a_path && fuzz_accepted(fixture_build_bundle(test, &bundle)) &&
        (!earlier || fuzz_accepted(fixture_build_bundle(earlier, &baseline))))
        fuzz_triage(bundle, baseline, test);
}

const struct fuzz_target language_targets[] = {
    {"expression", "bundle/expr/*.c", read_expression},
    {"rules",
     "triage/engine/{rule,rulebook,rule_lint}.c triage/facts/{stacks/roles,*_aliases,*_sources}.c bundle/parse/yaml.c",
     read_rules},
    {"rule-case", "triage/engine/{testing/*,rule_eval,root_cause}.c", read_case},
    {0},
};
