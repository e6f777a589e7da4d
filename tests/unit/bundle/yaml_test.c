#include "support/test.h"

#include "base/buffer.h"
#include "parse/yaml.h"

static struct error *parse(struct arena *arena, const char *text, struct yaml_node **root) {
    return yaml_parse(arena, "a.yaml", bytes_of(text), root);
}

static void check_refusal(const char *text, const char *words) {
    AUTO(arena) arena = arena_new();
    assert_fails_with(parse(arena, text, &(struct yaml_node *){0}), words);
}

static void every_node_knows_where_it_stood(void **state) {
    AUTO(arena) arena = arena_new();
    struct yaml_node *root = NULL;
    assert_ok(parse(arena, "one: \"5\"\nmany:\n  - &x a\n  - *x\n", &root));
    assert_true(yaml_get(root, "one")->quoted);
    assert_int_equal(yaml_count(yaml_get(root, "one")), 1);
    assert_int_equal(yaml_count(yaml_get(root, "none")), 0);
    assert_string_equal(yaml_item(yaml_get(root, "many"), 1)->text, "a");
    assert_null(yaml_text(root, "many"));
    assert_fails_with(yaml_expect(yaml_get(root, "many"), YAML_MAP), "a.yaml:3:3: expected");
    assert_fails_with(yaml_boolean(yaml_get(root, "one"), &(bool){0}), "a.yaml:1:6: expected true or false");
}

static void json_and_empty_files_are_documents_too(void **state) {
    AUTO(arena) arena = arena_new();
    struct yaml_node *root = NULL;
    assert_ok(parse(arena, "\xef\xbb\xbf{\"a\": \"b\"}\r\n", &root));
    assert_string_equal(yaml_text(root, "a"), "b");
    assert_ok(parse(arena, "# nothing yet\n", &root));
    assert_true(root->type == YAML_MAP && root->count == 0);
}

static void a_wrong_key_gets_a_suggestion(void **state) {
    AUTO(arena) arena = arena_new();
    struct yaml_node *root = NULL;
    assert_ok(parse(arena, "severty: warning\n", &root));
    assert_fails_with(yaml_check_keys(root, (const char *[]){"id", "severity", NULL}), "did you mean \"severity\"");
}

static void mistakes_are_named_with_their_place(void **state) {
    check_refusal("a: 1\na: 2\n", "a.yaml:2:1: \"a\" is given twice");
    check_refusal("a: [1\n", "not valid YAML");
    check_refusal("a: *b\n", "no anchor &b");
    check_refusal("a: 1\n---\nb: 2\n", "a second document");
    check_refusal("a: \xff\n", "save the file as UTF-8");
}

static void depth_and_aliases_that_multiply_are_refused(void **state) {
    AUTO_BUFFER deep = {0};
    AUTO_BUFFER wide = {0};
    buffer_add_text(&wide, "a0: &a0 [x, x]\n");
    for (int i = 1; i < 200; i++) {
        buffer_add_byte(&deep, '[');
        buffer_printf(&wide, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    }
    check_refusal(buffer_text(&deep), "--max yaml-depth");
    check_refusal(buffer_text(&wide), "--max yaml-values");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_node_knows_where_it_stood),
        cmocka_unit_test(json_and_empty_files_are_documents_too),
        cmocka_unit_test(a_wrong_key_gets_a_suggestion),
        cmocka_unit_test(mistakes_are_named_with_their_place),
        cmocka_unit_test(depth_and_aliases_that_multiply_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
