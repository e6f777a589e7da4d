#include "symbols/jit_map.h"

#include <stdio.h>
#include <unistd.h>

#include "support/test.h"

static void append(struct jit_map *map, FILE *file, const char *text) {
    fputs(text, file);
    fflush(file);
    jit_map_update(map, fileno(file));
}

static void the_last_entry_that_covers_an_address_names_it(void **state) {
    enum { ADDRESSES = 256, ENTRIES = 200 };
    uint64_t seed = 7;
    int expected[ADDRESSES] = {0};
    FILE *file = tmpfile();
    AUTO(jit_map) map = jit_map_new();
    for (int entry = 1; entry <= ENTRIES; entry++) {
        uint64_t start = test_random(&seed) % (ADDRESSES - 40), size = test_random(&seed) % 40;
        fprintf(file, "%llx %llx %d\n", (unsigned long long)start, (unsigned long long)size, entry);
        for (uint64_t address = start; address < start + size; address++)
            expected[address] = entry;
        if (test_random(&seed) % 8)
            continue;
        append(map, file, "");
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            const struct jit_code *code = jit_map_find(map, address);
            assert_int_equal(code ? strtol(code->name, NULL, 10) : 0, expected[address]);
        }
    }
    fclose(file);
}

static void a_line_that_was_half_written_is_completed(void **state) {
    FILE *file = tmpfile();
    AUTO(jit_map) map = jit_map_new();
    append(map, file, "100 10 first\n200 10 sec");
    append(map, file, "ond\n");
    assert_string_equal(jit_map_find(map, 0x100)->name, "first");
    assert_string_equal(jit_map_find(map, 0x200)->name, "second");
    fclose(file);
}

static void a_file_that_is_written_anew_replaces_all_entries(void **state) {
    FILE *file = tmpfile();
    AUTO(jit_map) map = jit_map_new();
    append(map, file, "100 10 old\n");
    rewind(file);
    assert_int_equal(ftruncate(fileno(file), 0), 0);
    append(map, file, "200 10 new\n300 10 newer\n");
    assert_null(jit_map_find(map, 0x100));
    assert_string_equal(jit_map_find(map, 0x200)->name, "new");
    fclose(file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_entry_that_covers_an_address_names_it),
        cmocka_unit_test(a_line_that_was_half_written_is_completed),
        cmocka_unit_test(a_file_that_is_written_anew_replaces_all_entries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
