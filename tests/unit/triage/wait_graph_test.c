#include "facts/waits/wait_graph.h"

#include "engine/rulebook.h"
#include "support/reading.h"

#define GO(id, state) "\ngoroutine " #id " [" state ", 5 minutes]:\n"
#define IN(call, line) call "\n\t/src/a.go:" #line " +0x1\n"
#define LOCKING(id, lock) GO(id, "sync.Mutex.Lock") IN("sync.(*Mutex).lockSlow(" #lock ")", 1)
#define READING(id, lock) GO(id, "sync.RWMutex.RLock") IN("sync.(*RWMutex).RLock(" #lock ")", 1)
#define WRITING(id, lock) GO(id, "sync.RWMutex.Lock") IN("sync.(*RWMutex).Lock(" #lock ")", 1)

struct fixture {
    struct rulebook *book;
    struct reading *reading;
    struct arena *arena;
    struct thread_snapshot *snapshot;
    struct wait_graph graph;
};

static int set_up(void **state) {
    struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);
    assert_ok(rulebook_load(NULL, 0, &fixture->book));
    fixture->arena = arena_new();
    return 0;
}

static int tear_down(void **state) {
    AUTO_FREE struct fixture *fixture = *state;
    thread_snapshot_free(fixture->snapshot);
    arena_free(fixture->arena);
    reading_free(fixture->reading);
    rulebook_free(fixture->book);
    return 0;
}

static struct fixture *build(void **state, const char *dump) {
    struct fixture *fixture = *state;
    fixture->reading = reading_of_text(dump);
    struct pool *pool = fixture->reading->pool;
    struct profile *profile = reading_profile(fixture->reading);
    struct frames *frames = frames_new(fixture->arena, pool, fixture->book->config.roles,
                                       &fixture->book->config.weights, NULL, &profile, 1);
    struct callgraph *calls = callgraph_new(fixture->arena, frames, &profile, 1);
    fixture->snapshot = thread_snapshot_read(calls, profile, NULL);
    bool *unlockers = arena_array(fixture->arena, bool, pool_function_count(pool));
    fixture->graph = wait_graph_build(fixture->arena, calls, fixture->snapshot, unlockers, &(double){1e6});
    return fixture;
}

static const struct wait_queue *queue_of(const struct fixture *fixture, int64_t id) {
    return thread_snapshot_find(fixture->snapshot, id)->queue;
}

/* 0 if there is none. */
static int64_t holder_for(const struct fixture *fixture, int64_t id) {
    const struct snapshot_thread *holder = queue_of(fixture, id)->holder.thread;
    return holder ? holder->id : 0;
}

/* clang-format off */
static void two_locks_of_one_type_have_each_their_own_holder(void **state) {
    const struct fixture *fixture = build(state,
        LOCKING(1, 0xc000100000) IN("a.(*Shard).Get(0xc000100000)", 10)
        LOCKING(2, 0xc000900000) IN("a.(*Shard).Get(0xc000900000)", 10)
        GO(3, "syscall") IN("a.(*Shard).Flush(0xc000900000)", 30) IN("a.flusher()", 5)
        GO(4, "syscall") IN("a.(*Shard).Flush(0xc000100000)", 30) IN("a.flusher()", 5));
    assert_int_equal(holder_for(fixture, 1), 4);
    assert_int_equal(holder_for(fixture, 2), 3);
    assert_int_equal(queue_of(fixture, 1)->holder.source, EDGE_INFERRED);
    assert_int_equal(queue_of(fixture, 1)->cycle, 0);
}

static void a_goroutine_that_locks_twice_is_a_cycle_of_one(void **state) {
    const struct fixture *fixture = build(state,
        LOCKING(1, 0xc000100000) IN("a.(*Cart).size(0xc000100000)", 10) IN("a.(*Cart).Add(0xc000100000)", 22));
    assert_int_equal(holder_for(fixture, 1), 1);
    assert_int_equal(queue_of(fixture, 1)->cycle, 1);
}

static void opposite_orders_are_a_cycle_of_two(void **state) {
    const struct fixture *fixture = build(state,
        LOCKING(1, 0xc000900000) IN("a.(*Audit).Note(0xc000900000)", 8) IN("a.(*Ledger).Post(0xc000100000)", 20)
        LOCKING(2, 0xc000100000) IN("a.(*Ledger).Total(0xc000100000)", 40) IN("a.(*Audit).Scan(0xc000900000)", 31));
    assert_true(holder_for(fixture, 1) == 2 && holder_for(fixture, 2) == 1);
    assert_true(queue_of(fixture, 1)->cycle == 2 && queue_of(fixture, 1)->cycle_of_locks);
    assert_int_equal(queue_of(fixture, 1)->cycle_source, EDGE_INFERRED);
}

static void a_second_read_lock_behind_a_writer_is_a_cycle(void **state) {
    const struct fixture *fixture = build(state,
        WRITING(1, 0xc000100000) IN("a.(*Index).Put(0xc000100000)", 50)
        READING(2, 0xc000100000) IN("a.(*Index).Len(0xc000100000)", 10) IN("a.(*Index).List(0xc000100000)", 22));
    assert_int_equal(holder_for(fixture, 1), 2);
    assert_int_not_equal(queue_of(fixture, 2)->cycle, 0);
}

static void a_writer_on_a_later_line_does_not_hold_the_read_lock(void **state) {
    const struct fixture *fixture = build(state,
        READING(1, 0xc000100000) IN("a.(*Cache).Get(0xc000100000)", 20)
        WRITING(2, 0xc000100000) IN("a.(*Cache).Get(0xc000100000)", 26)
        GO(3, "running") IN("a.(*Cache).Sweep(0xc000100000)", 50) IN("a.janitor()", 5));
    assert_int_equal(holder_for(fixture, 2), 3);
    assert_int_equal(queue_of(fixture, 1)->cycle, 0);
}

static void a_lock_that_nobody_could_hold_is_known_as_such(void **state) {
    const struct fixture *fixture = build(state,
        LOCKING(1, 0xc000100000) IN("a.(*Cart).Add(0xc000100000)", 10)
        GO(2, "select") IN("b.(*Mailer).run(0xc000900000)", 7));
    assert_int_equal(holder_for(fixture, 1), 0);
    assert_false(queue_of(fixture, 1)->could_be_held);
}

static void a_jvm_names_its_holders(void **state) {
    const struct fixture *fixture = build(state,
        "\"a\" #1 prio=5 nid=1\n   java.lang.Thread.State: BLOCKED (on object monitor)\n"
        "\tat com.example.Audit.note(A.java:8)\n\t- waiting to lock <0x10> (a A)\n"
        "\tat com.example.Ledger.post(L.java:20)\n\t- locked <0x20> (a L)\n\n"
        "\"b\" #2 prio=5 nid=2\n   java.lang.Thread.State: BLOCKED (on object monitor)\n"
        "\tat com.example.Ledger.total(L.java:40)\n\t- waiting to lock <0x20> (a L)\n"
        "\tat com.example.Audit.scan(A.java:31)\n\t- locked <0x10> (a A)\n");
    assert_true(holder_for(fixture, 1) == 2 && holder_for(fixture, 2) == 1);
    assert_true(queue_of(fixture, 1)->cycle == 2 && queue_of(fixture, 1)->cycle_source == EDGE_OBSERVED);
}
/* clang-format on */

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(two_locks_of_one_type_have_each_their_own_holder),
        TEST(a_goroutine_that_locks_twice_is_a_cycle_of_one),
        TEST(opposite_orders_are_a_cycle_of_two),
        TEST(a_second_read_lock_behind_a_writer_is_a_cycle),
        TEST(a_writer_on_a_later_line_does_not_hold_the_read_lock),
        TEST(a_lock_that_nobody_could_hold_is_known_as_such),
        TEST(a_jvm_names_its_holders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
