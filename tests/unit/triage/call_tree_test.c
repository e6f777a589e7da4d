#include "base/buffer.h"
#include "support/test.h"
#include "views/profile/call_tree.h"

static struct call_tree *tree_of(struct pool *pool, struct call_tree_options options) {
    struct merged_stack items[] = {
        {pool_stack(pool, test_stack(pool, "main;d;e")), 0, 1},
        {pool_stack(pool, test_stack(pool, "main;a;b")), 0, 5},
        {pool_stack(pool, test_stack(pool, "main;a;c")), 0, -2},
    };
    options.count_omitted = true;
    return call_tree_new(pool, &(merged_stacks){items, COUNT_OF(items), COUNT_OF(items)}, options);
}

/* Checks each node's "parent>function=width", after the root. */
static void assert_nodes(const struct pool *pool, const struct call_tree *tree, const char *expected) {
    AUTO_BUFFER text = {0};
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct call_tree_node *node = &tree->nodes.items[i];
        buffer_printf(&text, "%u>%s=%g ", node->parent, pool_function(pool, node->function), node->width);
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void the_widest_nodes_are_kept_and_the_rest_counted(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(call_tree) tree = tree_of(pool, (struct call_tree_options){.max_nodes = 3, .max_depth = 9});
    assert_nodes(pool, tree, "0>main=8 1>a=7 2>b=5 ");
    assert_int_equal(tree->nodes.items[2].value, 3);
    assert_int_equal(tree->omitted, 3);
    assert_memory_equal(tree->last_node, ((uint32_t[]){1, 3, 2}), 3 * sizeof(uint32_t));
}

static void the_first_stacks_are_kept_whole_however_narrow(void **state) {
    AUTO(pool) pool = pool_new();
    struct call_tree_options options = {.priority = CALL_TREE_FIRST_STACKS, .max_nodes = 4, .max_depth = 9};
    AUTO(call_tree) tree = tree_of(pool, options);
    assert_nodes(pool, tree, "0>main=8 1>d=1 2>e=1 1>a=7 ");
    assert_int_equal(tree->omitted, 2);
}

static void an_inverted_tree_starts_at_the_leaves_and_stops_at_the_depth_limit(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(call_tree) tree = tree_of(pool, (struct call_tree_options){.max_nodes = 9, .max_depth = 2, .inverted = true});
    assert_nodes(pool, tree, "0>b=5 1>a=5 0>c=2 3>a=2 0>e=1 5>d=1 ");
    assert_int_equal(tree->omitted, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_widest_nodes_are_kept_and_the_rest_counted),
        cmocka_unit_test(the_first_stacks_are_kept_whole_however_narrow),
        cmocka_unit_test(an_inverted_tree_starts_at_the_leaves_and_stops_at_the_depth_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
