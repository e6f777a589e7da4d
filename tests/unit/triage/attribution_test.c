#include "facts/stacks/attribution.h"

#include "engine/rulebook.h"
#include "support/test.h"

#define HTTP "net/http.(*conn).serve;net/http.HandlerFunc.ServeHTTP;"
#define ROUTED HTTP "app.logged.func1;app.(*Router).dispatch;"

struct fixture {
    struct rulebook *book;
    struct pool *pool;
    struct arena *arena;
    struct frames *frames;
    struct attribution *attribution;
    weighted_stacks stacks;
};

static int set_up(void **state) {
    struct fixture *fixture = *state = xcalloc(1, sizeof *fixture);
    assert_ok(rulebook_load(NULL, 0, &fixture->book));
    fixture->pool = pool_new();
    fixture->arena = arena_new();
    return 0;
}

static int tear_down(void **state) {
    AUTO_FREE struct fixture *fixture = *state;
    vec_free(&fixture->stacks);
    arena_free(fixture->arena);
    pool_free(fixture->pool);
    rulebook_free(fixture->book);
    return 0;
}

/* Each function calls the next from one line, as a router does. */
static void add(struct fixture *fixture, const char *folded, double weight) {
    struct stack stack = pool_stack(fixture->pool, test_stack(fixture->pool, folded));
    AUTO_VEC(frame_id) frames = {0};
    for (size_t i = 0; i < stack.depth; i++) {
        struct frame frame = {.function = pool_frame(fixture->pool, stack.frames[i])->function, .line = 10};
        vec_push(&frames, pool_add_frame(fixture->pool, frame));
    }
    stack_id id = pool_add_stack(fixture->pool, frames.items, frames.count);
    vec_push(&fixture->stacks, (struct weighted_stack){id, weight});
}

/* The call graph is of all the stacks, and the set is the first `set_size`. The choice is for the first stack. */
static const char *choose(struct fixture *fixture, enum attribution_purpose purpose, size_t set_size) {
    AUTO(profile) profile = profile_new(fixture->pool);
    profile_add_type(profile, "samples", "count");
    vec_each(each, &fixture->stacks)
        profile_add_sample(profile, each->stack, 0, &(int64_t){1});
    fixture->frames = frames_new(fixture->arena, fixture->pool, fixture->book->config.roles,
                                 &fixture->book->config.weights, NULL, &profile, 1);
    struct stack_set *stack_set =
        stack_set_new(fixture->arena, callgraph_new(fixture->arena, fixture->frames, &profile, 1));
    fixture->attribution = attribution_new(fixture->arena, stack_set);
    weighted_stacks set = fixture->stacks;
    set.count = set_size;
    stack_set_load(stack_set, &set, false);
    function_id chosen = attribution_choose(fixture->attribution, purpose, set.items[0].stack).function;
    return chosen ? frames_function(fixture->frames, chosen)->name : "";
}

static void the_operation_is_what_a_router_calls(void **state) {
    add(*state, ROUTED "app.search;app.(*Index).scan;regexp.Match", 70);
    add(*state, ROUTED "app.list;encoding/json.Marshal", 10);
    add(*state, ROUTED "app.show", 10);
    add(*state, ROUTED "app.save", 10);
    assert_string_equal(choose(*state, PURPOSE_OPERATION, 4), "app.search");

    struct fixture *fixture = *state;
    AUTO_BUFFER why = {0};
    attribution_explain(fixture->attribution, PURPOSE_OPERATION, fixture->stacks.items[0].stack, &why);
    assert_contains(why.data, "routed +");
}

static void a_wait_in_a_shared_client_is_its_callers(void **state) {
    add(*state, HTTP "app.pay;app.charge;app.send;net/http.(*Client).do", 500);
    add(*state, HTTP "app.ship;app.quote;app.send;net/http.(*Client).do", 1);
    add(*state, HTTP "app.mail;app.notify;app.send;net/http.(*Client).do", 1);
    assert_string_equal(choose(*state, PURPOSE_WAIT, 1), "app.charge");
}

static void a_wait_in_a_thin_wrapper_is_its_callers(void **state) {
    add(*state, HTTP "app.pay;app.charge;app.(*Client).Do;net/http.(*Client).Do", 500);
    assert_string_equal(choose(*state, PURPOSE_WAIT, 1), "app.charge");
}

static void memory_of_many_sites_goes_to_the_function_above_them(void **state) {
    add(*state, HTTP "app.put;app.store;app.newKey", 25);
    add(*state, HTTP "app.put;app.store;app.newValue", 25);
    add(*state, HTTP "app.put;app.store;app.newNode", 25);
    add(*state, HTTP "app.put;app.store;app.newIndex", 25);
    assert_string_equal(choose(*state, PURPOSE_ALLOCATION, 4), "app.store");
}

static void the_weights_decide(void **state) {
    struct fixture *fixture = *state;
    add(fixture, HTTP "app.put;app.store;app.newKey", 25);
    fixture->book->config.weights.frame[PURPOSE_ALLOCATION][FEATURE_HEIGHT] = 1;
    assert_string_equal(choose(fixture, PURPOSE_ALLOCATION, 1), "app.put");
}

static void a_stack_of_libraries_has_no_choice(void **state) {
    add(*state, "net/http.(*conn).serve;crypto/tls.(*Conn).Handshake", 1);
    assert_string_equal(choose(*state, PURPOSE_OPERATION, 1), "");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_operation_is_what_a_router_calls),
        TEST(a_wait_in_a_shared_client_is_its_callers),
        TEST(a_wait_in_a_thin_wrapper_is_its_callers),
        TEST(memory_of_many_sites_goes_to_the_function_above_them),
        TEST(the_weights_decide),
        TEST(a_stack_of_libraries_has_no_choice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
