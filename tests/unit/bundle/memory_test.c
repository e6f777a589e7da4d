/* Arenas, vecs, buffers, interners and errors. */
#include "support/test.h"

#include <errno.h>

#include "base/buffer.h"
#include "base/pair_interner.h"

static void an_arena_hands_out_zeroed_aligned_memory_that_stays_put(void **state) {
    AUTO(arena) arena = arena_new();
    unsigned char *pieces[200];
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        size_t size = i * i * 3 + 1;
        pieces[i] = arena_alloc(arena, size, 1);
        assert_int_equal((uintptr_t)pieces[i] % 8, 0);
        assert_int_equal(pieces[i][0] | pieces[i][size - 1], 0);
        memset(pieces[i], (int)i, size);
    }
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        assert_true(pieces[i][0] == i && pieces[i][i * i * 3] == i);
}

static char order[3];

static void note_call(void *letter) {
    order[strlen(order)] = *(char *)letter;
}

static void deferred_calls_run_latest_first_while_the_memory_lives(void **state) {
    struct arena *arena = arena_new();
    arena_defer(arena, note_call, arena_printf(arena, "%c", 'a'));
    arena_defer(arena, note_call, arena_copy(arena, bytes_of("b")));
    arena_free(arena);
    assert_string_equal(order, "ba");
}

static void a_vec_zeroes_what_it_skips(void **state) {
    AUTO_VEC(int) numbers = {0};
    vec_push(&numbers, 7);
    *vec_at(&numbers, 100) = 9;
    int sum = 0;
    vec_each(number, &numbers)
        sum += *number;
    assert_int_equal(numbers.count, 101);
    assert_int_equal(sum, 16);
}

static void a_vec_can_be_given_its_own_item_as_it_grows(void **state) {
    AUTO_VEC(int) numbers = {0};
    vec_push(&numbers, 5);
    for (int i = 0; i < 100; i++)
        vec_push(&numbers, numbers.items[0]);
    assert_int_equal(*vec_last(&numbers), 5);
}

static void a_buffer_is_always_a_string(void **state) {
    AUTO_BUFFER text = {0};
    assert_string_equal(buffer_text(&text), "");
    buffer_printf(&text, "%0999d", 1);
    buffer_add_byte(&text, '!');
    assert_int_equal(strlen(buffer_text(&text)), 1000);
    buffer_set_length(&text, 2);
    AUTO_FREE char *taken = buffer_take(&text);
    assert_string_equal(taken, "00");
    AUTO_FREE char *nothing = buffer_take(&text);
    assert_string_equal(nothing, "");
}

static void an_interner_numbers_keys_in_order_of_arrival(void **state) {
    AUTO(interner) interner = interner_new();
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < 5000; i++)
            assert_int_equal(interner_add(interner, KEY_OF(i)), i);
    assert_int_equal(interner_find(interner, bytes_of("")), INTERNER_NOT_FOUND);
    assert_int_equal(interner_add(interner, (struct bytes){0}), 5000);
    assert_int_equal(interner_find(interner, bytes_of("")), 5000);
    assert_string_equal(interner_key(interner, interner_add(interner, (struct bytes){"abc", 2})).data, "ab");
}

static void pairs_are_numbered_in_order_of_arrival_and_their_order_counts(void **state) {
    AUTO(pair_interner) pairs = pair_interner_new();
    for (uint32_t round = 0; round < 2; round++)
        for (uint32_t i = 0; i < 10000; i++)
            assert_int_equal(pair_interner_add(pairs, i / 100, i % 100), i);
    assert_false(pair_interner_add_new(pairs, 0, 0));
    assert_true(pair_interner_add_new(pairs, UINT32_MAX, 0));
}

static void pairs_that_are_added_together_get_the_same_ids_while_the_table_grows(void **state) {
    enum { DISTINCT = 700, COUNT = 1000 };
    struct id_pair keys[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        keys[i] = (struct id_pair){i % DISTINCT, 7};
    uint32_t ids[COUNT];
    AUTO(pair_interner) pairs = pair_interner_new();
    pair_interner_add_all(pairs, keys, COUNT, ids);
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_int_equal(ids[i], i % DISTINCT);
        assert_int_equal(pair_interner_add(pairs, i % DISTINCT, 7), i % DISTINCT);
    }
}

static void an_error_gathers_its_context_outermost_first(void **state) {
    assert_null(error_wrap(NULL, "context"));
    AUTO(error) err = error_wrap(error_from_errno(ENOENT, "%s", "heap.prof"), "bundle %d", 1);
    assert_string_equal(error_message(err), "bundle 1: heap.prof: No such file or directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_hands_out_zeroed_aligned_memory_that_stays_put),
        cmocka_unit_test(deferred_calls_run_latest_first_while_the_memory_lives),
        cmocka_unit_test(a_vec_zeroes_what_it_skips),
        cmocka_unit_test(a_vec_can_be_given_its_own_item_as_it_grows),
        cmocka_unit_test(a_buffer_is_always_a_string),
        cmocka_unit_test(an_interner_numbers_keys_in_order_of_arrival),
        cmocka_unit_test(pairs_are_numbered_in_order_of_arrival_and_their_order_counts),
        cmocka_unit_test(pairs_that_are_added_together_get_the_same_ids_while_the_table_grows),
        cmocka_unit_test(an_error_gathers_its_context_outermost_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
