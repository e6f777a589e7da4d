/* Parallel loops and sorts, on machines with any number of CPUs. */
#include "support/test.h"

#include <sched.h>

#include "os/parallel.h"

static size_t cpu_count;

/* Replaces the C library's function, so that the tests choose the number of CPUs. */
int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset) {
    CPU_ZERO_S(cpusetsize, cpuset);
    for (size_t cpu = 0; cpu < cpu_count; cpu++)
        CPU_SET_S(cpu, cpusetsize, cpuset);
    return 0;
}

static void record_part(void *context, struct parallel_part part) {
    struct parallel_part *parts = context;
    parts[part.index] = part;
}

static void the_parts_cover_every_item_once_and_in_order(void **state) {
    enum { MIN_PART = 10 };
    for (cpu_count = 1; cpu_count <= PARALLEL_MAX_PARTS + 2; cpu_count++) {
        for (size_t count = 0; count < 120; count += 7) {
            struct parallel_part parts[PARALLEL_MAX_PARTS] = {0};
            parallel_for(count, MIN_PART, record_part, parts);
            size_t part_count = parallel_part_count(count, MIN_PART);
            assert_int_equal(part_count, MAX(1, MIN(count / MIN_PART, MIN(cpu_count, PARALLEL_MAX_PARTS))));
            size_t covered = 0;
            for (size_t i = 0; i < part_count; i++) {
                assert_int_equal(parts[i].begin, covered);
                assert_true(parts[i].end - parts[i].begin >= MIN(count, MIN_PART));
                covered = parts[i].end;
            }
            assert_int_equal(covered, count);
        }
    }
}

static int ascending(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void a_parallel_sort_gives_what_qsort_gives(void **state) {
    static const size_t counts[] = {0, 1, 100, 50001};
    uint64_t seed = 1;
    for (cpu_count = 1; cpu_count <= PARALLEL_MAX_PARTS + 1; cpu_count++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            AUTO_FREE uint32_t *expected = xcalloc(counts[i], sizeof *expected);
            AUTO_FREE uint32_t *sorted = xcalloc(counts[i], sizeof *sorted);
            for (size_t at = 0; at < counts[i]; at++) {
                expected[at] = (uint32_t)(test_random(&seed) % 30000);
                sorted[at] = expected[at];
            }
            qsort(expected, counts[i], sizeof *expected, ascending);
            parallel_sort(sorted, counts[i], sizeof *sorted, ascending);
            assert_int_equal(memcmp(sorted, expected, counts[i] * sizeof *sorted), 0);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_cover_every_item_once_and_in_order),
        cmocka_unit_test(a_parallel_sort_gives_what_qsort_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
