#include "symbols/address_space.h"

#include "base/interner.h"
#include "support/test.h"

enum { STACK = 0x7000 };

struct fixture {
    struct pool *pool;
    struct modules *modules;
    struct address_space *space;
    frame_list frames;
};

static struct binary *find_nothing(void *context, pid_t pid, const struct code_region *region) {
    (void)context, (void)pid, (void)region;
    return NULL;
}

static void map(struct fixture *fixture, uint64_t start, uint64_t limit, const char *file) {
    address_space_map(
        fixture->space,
        (struct code_region){.start = start, .limit = limit, .file = pool_add_string(fixture->pool, bytes_of(file))});
}

static int set_up(void **state) {
    struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);
    fixture->pool = pool_new();
    fixture->modules = modules_new(fixture->pool, (struct module_finder){.open = find_nothing});
    fixture->space = address_space_new(fixture->modules, 1);
    map(fixture, 0x1000, 0x5000, "/old");
    return 0;
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    vec_free(&fixture->frames);
    address_space_free(fixture->space);
    modules_free(fixture->modules);
    pool_free(fixture->pool);
    free(fixture);
    return 0;
}

static const struct mapping *mapping_at(struct fixture *fixture, uint64_t address) {
    assert_true(address_space_symbolize(fixture->space, &address, 1, true, &fixture->frames));
    return pool_mapping(fixture->pool, pool_frame(fixture->pool, *vec_last(&fixture->frames))->mapping);
}

static bool unwind(struct fixture *fixture, struct bytes stack) {
    struct unwind_state thread = unwind_start(&cpu_arch_x86_64, 0x1100, STACK, stack);
    unwind_set(&thread, cpu_arch_x86_64.frame_pointer, STACK);
    return address_space_unwind(fixture->space, thread, NULL, &fixture->frames);
}

static void a_new_mapping_takes_only_its_part_of_an_old_one(void **state) {
    struct fixture *fixture = *state;
    map(fixture, 0x2000, 0x3000, "/new");
    assert_string_equal(pool_string(fixture->pool, mapping_at(fixture, 0x2fff)->file), "/new");
    assert_int_equal(mapping_at(fixture, 0x1fff)->limit, 0x2000);
    assert_int_equal(mapping_at(fixture, 0x3000)->offset, 0x2000);
    map(fixture, 0x800, 0x6000, "/all");
    assert_int_equal(address_space_region_count(fixture->space), 1);
}

static void a_word_that_is_not_code_ends_the_stack(void **state) {
    struct fixture *fixture = *state;
    uint64_t stack[] = {STACK + 16, 0x1201, STACK + 32, 0x5ec2e7, 0, 0x1301};
    assert_false(unwind(fixture, KEY_OF(stack)));
    assert_int_equal(fixture->frames.count, 2);
    assert_int_equal(pool_frame(fixture->pool, *vec_last(&fixture->frames))->address, 0x1200);
}

static void frame_pointers_that_loop_are_followed_once(void **state) {
    struct fixture *fixture = *state;
    uint64_t stack[] = {STACK + 16, 0x1201, STACK, 0x1301};
    assert_false(unwind(fixture, KEY_OF(stack)));
    assert_int_equal(fixture->frames.count, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_new_mapping_takes_only_its_part_of_an_old_one, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_word_that_is_not_code_ends_the_stack, set_up, tear_down),
        cmocka_unit_test_setup_teardown(frame_pointers_that_loop_are_followed_once, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
