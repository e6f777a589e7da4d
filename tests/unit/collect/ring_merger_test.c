#include "support/test.h"

#include "sources/native/perf/ring_merger.h"

enum { PAGE = 4096, CPUS = 2 };

struct timed_record {
    struct perf_event_header header;
    int64_t time;
};

struct fixture {
    struct ring_merger set;
    struct buffer times;
};

static bool parse(void *context, struct bytes raw, struct perf_record *record, size_t *event) {
    *record = (struct perf_record){.time = ((const struct timed_record *)raw.data)->time};
    *event = 0;
    return true;
}

static void take(void *context, size_t event, const struct perf_record *record) {
    buffer_printf(&((struct fixture *)context)->times, "%d ", (int)record->time);
}

static int make_rings(void **state) {
    struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);
    fixture->set = (struct ring_merger){.parse = parse, .on_record = take, .context = fixture};
    for (int cpu = 0; cpu < CPUS; cpu++) {
        struct cpu_ring ring = {.page = xcalloc(2, PAGE), .size = PAGE};
        ring.page->data_offset = PAGE;
        vec_push(&fixture->set.readers, (struct ring_reader){.ring = ring});
    }
    return 0;
}

static int free_rings(void **state) {
    AUTO_FREE struct fixture *fixture = *state;
    vec_each(reader, &fixture->set.readers)
        free(reader->ring.page);
    vec_free(&fixture->set.readers);
    buffer_free(&fixture->times);
    return 0;
}

static void write_record(struct fixture *fixture, int cpu, int64_t time) {
    struct perf_event_mmap_page *page = fixture->set.readers.items[cpu].ring.page;
    struct timed_record record = {{.size = sizeof record}, time};
    memcpy((char *)page + PAGE + page->data_head, &record, sizeof record);
    page->data_head += sizeof record;
}

static void a_record_that_lands_during_a_drain_keeps_its_place(void **state) {
    struct fixture *fixture = *state;
    write_record(fixture, 0, 2);
    write_record(fixture, 1, 1);
    write_record(fixture, 1, 12);
    ring_merger_drain(&fixture->set, 10);
    write_record(fixture, 0, 11);
    ring_merger_drain(&fixture->set, 20);
    assert_string_equal(buffer_text(&fixture->times), "1 2 11 12 ");
}

static void records_arrive_although_the_clock_is_behind(void **state) {
    struct fixture *fixture = *state;
    write_record(fixture, 0, 1001);
    write_record(fixture, 1, 1000);
    ring_merger_drain(&fixture->set, 10);
    ring_merger_drain(&fixture->set, 20);
    assert_string_equal(buffer_text(&fixture->times), "1000 1001 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_record_that_lands_during_a_drain_keeps_its_place, make_rings, free_rings),
        cmocka_unit_test_setup_teardown(records_arrive_although_the_clock_is_behind, make_rings, free_rings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
