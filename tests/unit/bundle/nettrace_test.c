/* Synthetic .NET traces in both framings, for the cases that a real runtime does not produce on demand. */
#include "base/timestamp.h"
#include "formats/nettrace/nettrace.h"
#include "formats/nettrace/nettrace_name.h"
#include "support/reading.h"

#define RUNTIME "Microsoft-Windows-DotNETRuntime"

enum { SAMPLE = 1, METHOD, CONTENTION, EXCEPTION, COUNTER };
enum { EXTERNAL = 1, MANAGED = 2 };

static const struct {
    const char *provider, *name;
    uint32_t id;
} types[] = {
    [SAMPLE] = {"Microsoft-DotNETCore-SampleProfiler", "", 0},
    [METHOD] = {RUNTIME "Rundown", "", 144},
    [CONTENTION] = {RUNTIME, "", 81},
    [EXCEPTION] = {RUNTIME, "", 80},
    [COUNTER] = {"System.Runtime", "EventCounters", 3},
};

/* A method's code is at 256 times its number. */
enum { RUN = 1, RANK, SLEEP, POLL, DEBIT, CREDIT, ENTER, LOAD, RESUME, SHOW, START, SHOW_STUB, GENERATED, ROUTE };
static const char *const methods[][2] = {
    [RUN] = {"Shop.Worker", "Run"},
    [RANK] = {"Shop.Search", "Rank"},
    [SLEEP] = {"System.Threading.Thread", "Sleep"},
    [POLL] = {"Shop.Broker", "Poll"},
    [DEBIT] = {"Shop.Till", "Debit"},
    [CREDIT] = {"Shop.Till", "Credit"},
    [ENTER] = {"System.Threading.Monitor", "Enter_Slowpath"},
    [LOAD] = {"Shop.Store+<Load>d__1", "MoveNext"},
    [RESUME] = {"System.Threading.Tasks.Task", "RunContinuations"},
    [SHOW] = {"Shop.Cart+<Show>d__2", "MoveNext"},
    [START] = {"System.Runtime.CompilerServices.AsyncMethodBuilderCore", "Start"},
    [SHOW_STUB] = {"Shop.Cart", "Show"},
    [GENERATED] = {"dynamicClass", "lambda_method7"},
    [ROUTE] = {"Microsoft.AspNetCore.Routing.EndpointMiddleware", "Invoke"},
};

enum {
    RANKING = 1,
    SLEEPING,
    POLLING,
    DEBITING,
    CREDITING,
    RESUMED,
    STARTED,
    INLINED,
    CALLING,
    BARE_LOCK,
    OTHER_BARE_LOCK
};
static const int stacks[][5] = {
    [RANKING] = {RANK, RUN},
    [SLEEPING] = {SLEEP, RUN},
    [POLLING] = {POLL, RUN},
    [DEBITING] = {ENTER, DEBIT},
    [CREDITING] = {ENTER, CREDIT},
    [RESUMED] = {SHOW, RESUME, LOAD, RUN},
    [STARTED] = {SHOW, START, SHOW_STUB, RUN},
    [INLINED] = {SLEEP, GENERATED, ROUTE},
    [CALLING] = {RANK, GENERATED, ROUTE},
    [BARE_LOCK] = {DEBIT},
    [OTHER_BARE_LOCK] = {DEBIT, RUN},
};

struct trace {
    struct buffer file, body, payload;
    int version;
};

static void put(struct buffer *out, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++)
        buffer_add_byte(out, (char)(i < 8 ? value >> 8 * i : 0));
}

static void put_wide(struct buffer *out, const char *text) {
    do
        put(out, (uint8_t)*text, 2);
    while (*text++);
}

static void put_short(struct buffer *out, const char *text) {
    buffer_printf(out, "%c%s", (char)strlen(text), text);
}

/* Moves `part` into `out`, after its length. */
static void put_sized(struct buffer *out, struct buffer *part, size_t size) {
    put(out, part->length, size);
    buffer_add(out, buffer_bytes(part));
    buffer_free(part);
}

static void end_block(struct trace *trace, const char *name, int kind) {
    struct buffer *out = &trace->file;
    if (trace->version == 6) {
        put(out, trace->body.length | (uint64_t)kind << 24, 4);
    } else {
        put(out, 0x010505, 3);
        put(out, 0x200000002, 8);
        put(out, strlen(name), 4);
        buffer_printf(out, "%s\6", name);
        put(out, trace->body.length, kind == 1 ? 0 : 4);
        put(out, 0, kind == 1 ? 0 : -out->length % 4);
    }
    put_sized(out, &trace->body, 0);
    put(out, 6, trace->version < 6);
}

/* A block with one uncompressed event, which no runtime writes. A tick is a millisecond. */
static void add_event(struct trace *trace, uint32_t type, uint64_t thread, uint32_t stack, uint64_t ticks) {
    struct buffer *out = &trace->body;
    put(out, 20, 20 + 4);
    put(out, type, 4 + 4);
    put(out, trace->version == 6 ? thread + 100 : thread, 8 + 8 + 4);
    put(out, stack, 4);
    put(out, ticks, trace->version == 6 ? 8 + 4 : 8 + 32);
    put_sized(out, &trace->payload, 4);
    put(out, 0, trace->version == 6 ? 0 : -out->length % 4);
    end_block(trace, type ? "EventBlock" : "MetadataBlock", 2);
}

static void describe_v4(struct trace *trace, uint32_t type) {
    struct buffer *out = &trace->payload;
    put(out, type, 4);
    put_wide(out, types[type].provider);
    put(out, types[type].id, 4);
    put_wide(out, types[type].name);
    put(out, 0, 16);
    put(out, type == COUNTER, 4);
    if (type == COUNTER) {
        put(out, 0x200000001, 8);
        put(out, 18, 4);
        put_wide(out, "Name");
        put(out, 14, 4);
        put_wide(out, "Mean");
        put_wide(out, "Payload");
    }
    add_event(trace, 0, 0, 0, 0);
}

static void describe_v6(struct trace *trace, uint32_t type) {
    static const char fields[] = "\x1b\0\7Payload\1\2\0\6\0\4Name\x12\6\0\4Mean\x0e";
    struct buffer *out = &trace->payload;
    put(out, type, 1);
    put_short(out, types[type].provider);
    put(out, (types[type].id & 0x7f) | 0x80 | types[type].id >> 7 << 8, 2);
    put_short(out, types[type].name);
    put(out, type == COUNTER, 2);
    buffer_add(out, (struct bytes){fields, type == COUNTER ? sizeof fields - 1 : 0});
    put(&trace->body, 0, 2);
    put_sized(&trace->body, out, 2);
    end_block(trace, "", 3);
}

static void add_header(struct trace *trace) {
    static const uint16_t date[] = {2026, 3, 0, 1, 10, 0, 0, 0};
    buffer_add_text(&trace->file, "Nettrace");
    put(&trace->file, trace->version == 6 ? 0 : 20, 4);
    put(&trace->file, 6, trace->version == 6 ? 8 : 0);
    buffer_add_text(&trace->file, trace->version == 6 ? "" : "!FastSerialization.1");
    for (size_t i = 0; i < COUNT_OF(date); i++)
        put(&trace->body, date[i], 2);
    put(&trace->body, 0, 8);
    put(&trace->body, 1000, 8);
    put(&trace->body, 0x100000008, 8);
    if (trace->version == 6) {
        put_short(&trace->body, "HardwareThreadCount");
        put_short(&trace->body, "4");
    } else {
        put(&trace->body, 4, 8);
    }
    end_block(trace, "Trace", 1);
}

static struct trace start(int version) {
    struct trace trace = {.version = version};
    add_header(&trace);
    for (uint32_t type = SAMPLE; type <= COUNTER; type++)
        (version == 6 ? describe_v6 : describe_v4)(&trace, type);
    for (int thread = 1; version == 6 && thread < 5; thread++) {
        buffer_printf(&trace.payload, "%c\1\4main\3%c", thread + 100, thread);
        put_sized(&trace.body, &trace.payload, 2);
        end_block(&trace, "", 6);
    }
    put(&trace.body, 1 | (COUNT_OF(stacks) - 1) << 32, 8);
    for (size_t id = 1; id < COUNT_OF(stacks); id++) {
        for (const int *method = stacks[id]; *method; method++)
            put(&trace.payload, (uint64_t)*method * 256 + 9, 8);
        put_sized(&trace.body, &trace.payload, 4);
    }
    end_block(&trace, "StackBlock", 5);
    return trace;
}

/* A round every 100 ms, for three seconds. Threads count from 1. */
static void add_samples(struct trace *trace, const uint32_t *stack_of_thread, uint64_t flag_of_first) {
    for (uint64_t ticks = 0; ticks <= 3000; ticks += 100) {
        for (uint64_t i = 0; stack_of_thread[i]; i++) {
            put(&trace->payload, i ? EXTERNAL : flag_of_first, 4);
            add_event(trace, SAMPLE, i + 1, stack_of_thread[i], ticks);
        }
    }
}

static void add_usage(struct trace *trace, double percent, uint64_t from) {
    for (uint64_t ticks = from; ticks <= from + 3000; ticks += 1000) {
        put_wide(&trace->payload, "cpu-usage");
        buffer_add(&trace->payload, (struct bytes){(const char *)&percent, sizeof percent});
        add_event(trace, COUNTER, 4, 0, ticks);
    }
}

static void add_contention(struct trace *trace, uint64_t thread, uint32_t stack, uint64_t owner) {
    put(&trace->payload, 0, 3);
    put(&trace->payload, owner * 64, 16);
    put(&trace->payload, owner, 8);
    add_event(trace, CONTENTION, thread, stack, 0);
}

static void add_rundown(struct trace *trace) {
    for (uint64_t method = 1; method < COUNT_OF(methods); method++) {
        put(&trace->payload, 0, 16);
        put(&trace->payload, method * 256, 8);
        put(&trace->payload, 100, 12);
        put_wide(&trace->payload, methods[method][0]);
        put_wide(&trace->payload, methods[method][1]);
        add_event(trace, METHOD, 4, 0, 4000);
    }
}

static struct buffer finish(struct trace *trace) {
    put(&trace->file, trace->version < 6, trace->version < 6 ? 1 : 4);
    return trace->file;
}

static struct reading *read_whole(struct trace *trace) {
    add_rundown(trace);
    AUTO_BUFFER file = finish(trace);
    struct reading *reading = reading_of(buffer_bytes(&file));
    assert_string_equal(reading->problem, "");
    return reading;
}

static const char *last_of(const struct evidence *evidence, enum profile_kind kind) {
    AUTO_FREE profile_list profiles = evidence_profiles(evidence, kind);
    assert_true(profiles.count > 0);
    return reading_samples(*vec_last(&profiles));
}

static void only_what_ran_is_cpu_however_it_is_flagged(void **state) {
    const struct {
        uint32_t stacks[4];
        uint64_t flag;
        double usage; /* of four processors; 0: no counter */
        const char *cpu;
    } cases[] = {
        {{RANKING, SLEEPING, POLLING}, MANAGED, 0, "Shop.Worker.Run;Shop.Search.Rank 31 3000000000\n"},
        {{RANKING, SLEEPING}, EXTERNAL, 25, "Shop.Worker.Run;Shop.Search.Rank 31 3000000000\n"},
        {{RANKING, SLEEPING}, MANAGED, 12.5, "Shop.Worker.Run;Shop.Search.Rank 31 1500000000\n"},
        {{POLLING, SLEEPING}, EXTERNAL, 5, "[outside managed code] 0 600000000\n"},
        {{POLLING, SLEEPING}, EXTERNAL, 0, ""},
        {{SLEEPING}, MANAGED, 0, ""},
        /* More than one thread could use, as under a quota that the header does not know of. */
        {{POLLING}, EXTERNAL, 75, ""},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct trace trace = start(i % 2 ? 6 : 4);
        add_samples(&trace, cases[i / 2].stacks, cases[i / 2].flag);
        if (cases[i / 2].usage > 0)
            add_usage(&trace, cases[i / 2].usage, 0);
        AUTO(reading) reading = read_whole(&trace);
        assert_string_equal(last_of(&reading->evidence, PROFILE_CPU), cases[i / 2].cpu);
    }
}

static void a_burst_before_the_counters_first_reading_goes_by_the_nearest(void **state) {
    struct trace trace = start(4);
    add_samples(&trace, (uint32_t[]){RANKING, 0}, MANAGED);
    add_usage(&trace, 12.5, 4000);
    AUTO(reading) reading = read_whole(&trace);
    assert_string_equal(last_of(&reading->evidence, PROFILE_CPU), "Shop.Worker.Run;Shop.Search.Rank 31 1500000000\n");
}

static void the_kernels_samples_get_their_names_from_a_perf_map_or_a_trace(void **state) {
    struct trace trace = start(4);
    add_rundown(&trace);
    AUTO_BUFFER file = finish(&trace);
    AUTO(stream) in = stream_from_bytes(buffer_bytes(&file));
    AUTO(nettrace) process = nettrace_new();
    assert_ok(nettrace_read_trace(process, in));
    AUTO(pool) pool = pool_new();
    mapping_id generated = pool_add_mapping(pool, (struct mapping){.file = pool_add_string(pool, bytes_of("anon"))});
    function_id mapped = pool_add_function(pool, bytes_of("instance void [Shop] Shop.Cart+<Show>d__2::MoveNext()"));
    frame_id frames[] = {pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, bytes_of("memset"))}),
                         pool_add_frame(pool, (struct frame){.function = mapped, .mapping = generated}),
                         pool_add_unnamed_frame(pool, (uint64_t)START * 256, 0),
                         pool_add_unnamed_frame(pool, (uint64_t)SHOW_STUB * 256, generated),
                         pool_add_unnamed_frame(pool, (uint64_t)RUN * 256, generated)};
    AUTO(profile) profile = profile_new(pool);
    profile_add_type(profile, "samples", "count");
    profile_add_sample(profile, pool_add_stack(pool, frames, COUNT_OF(frames)), 0, (int64_t[]){1});
    nettrace_symbolize_native(process, profile);
    assert_string_equal(reading_samples(profile), "Shop.Worker.Run;Shop.Cart.Show;memset 1\n");
}

static void a_loop_that_is_stopped_at_many_addresses_ran_and_a_thread_parked_beside_it_did_not(void **state) {
    struct trace trace = start(4);
    put(&trace.body, 100 | 6ULL << 32, 8);
    for (uint64_t offset = 0; offset < 6; offset++) {
        put(&trace.payload, (uint64_t)RANK * 256 + offset, 8);
        put_sized(&trace.body, &trace.payload, 4);
    }
    end_block(&trace, "StackBlock", 5);
    for (uint32_t ticks = 0; ticks < 3000; ticks += 100) {
        add_event(&trace, SAMPLE, 1, 100 + ticks / 500, ticks);
        add_event(&trace, SAMPLE, 2, POLLING, ticks);
    }
    AUTO(reading) reading = read_whole(&trace);
    assert_string_equal(last_of(&reading->evidence, PROFILE_CPU), "Shop.Search.Rank 30 2900000000\n");
}

static void an_async_method_is_one_frame_and_is_not_blamed_for_what_it_resumes(void **state) {
    struct trace trace = start(4);
    add_samples(&trace, (uint32_t[]){RESUMED, STARTED, 0}, MANAGED);
    AUTO(reading) reading = read_whole(&trace);
    assert_contains(last_of(&reading->evidence, PROFILE_WALL),
                    "Shop.Worker.Run;System.Threading.Tasks.Task.RunContinuations;Shop.Cart.Show 31");
    assert_contains(last_of(&reading->evidence, PROFILE_WALL), "Shop.Worker.Run;Shop.Cart.Show;[other] 31");
}

static void an_inlined_endpoint_is_named_after_what_it_calls(void **state) {
    struct trace trace = start(4);
    add_samples(&trace, (uint32_t[]){INLINED, 0}, EXTERNAL);
    AUTO(reading) reading = read_whole(&trace);
    assert_contains(last_of(&reading->evidence, PROFILE_WALL), ".Invoke;Shop.Search.Rank.caller;System.Threading");
}

static void a_wait_with_no_frame_and_no_event_is_known_by_the_others_in_its_method(void **state) {
    struct trace trace = start(4);
    add_contention(&trace, 2, BARE_LOCK, 1);
    add_samples(&trace, (uint32_t[]){OTHER_BARE_LOCK, BARE_LOCK, POLLING, 0}, EXTERNAL);
    AUTO(reading) reading = read_whole(&trace);
    assert_contains(last_of(&reading->evidence, PROFILE_THREAD), "Shop.Worker.Run;Shop.Till.Debit;[lock]");
    assert_contains(last_of(&reading->evidence, PROFILE_THREAD), "Shop.Broker.Poll;[other]");
}

static void traces_of_one_process_share_their_names_and_lock_owners(void **state) {
    struct trace traces[] = {start(6), start(4), start(4)};
    add_samples(&traces[0], (uint32_t[]){DEBITING, CREDITING, 0}, EXTERNAL);
    add_contention(&traces[1], 1, DEBITING, 2);
    add_contention(&traces[1], 2, CREDITING, 1);
    add_rundown(&traces[2]);
    AUTO(nettrace) process = nettrace_new();
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        AUTO_BUFFER file = finish(&traces[i]);
        AUTO(stream) in = stream_from_bytes(buffer_bytes(&file));
        assert_ok(nettrace_read_trace(process, in));
    }
    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    assert_ok(nettrace_publish(process, &(struct sink){.pool = pool, .evidence = &evidence}));
    const char *threads = last_of(&evidence, PROFILE_THREAD);
    assert_contains(threads, "Shop.Till.Debit;System.Threading.Monitor.Enter_Slowpath;[lock] 1 lock.owner=2");
    assert_contains(threads, "Shop.Till.Credit;System.Threading.Monitor.Enter_Slowpath;[lock] 1 lock.owner=1");
    assert_contains(threads, "thread.still=2900000000");
    evidence_free(&evidence);
}

static void an_exception_gives_its_type_and_not_its_message(void **state) {
    struct trace trace = start(4);
    buffer_add(&trace.payload, (struct bytes){"\xe9\0\x3d\xd8\0\xde\0\xdc\0\0", 10});
    put_wide(&trace.payload, "secret");
    add_event(&trace, EXCEPTION, 1, RANKING, 5);
    AUTO(reading) reading = read_whole(&trace);
    assert_string_equal(last_of(&reading->evidence, PROFILE_EXCEPTION),
                        "Shop.Worker.Run;Shop.Search.Rank 1 type=\u00e9\U0001f600\ufffd\n");
}

static void a_trace_that_is_cut_off_gives_its_samples_and_says_why_they_have_no_names(void **state) {
    struct trace trace = start(4);
    add_samples(&trace, (uint32_t[]){RANKING, 0}, MANAGED);
    AUTO_BUFFER file = trace.file;
    AUTO(reading) reading = reading_of(buffer_bytes(&file));
    assert_contains(reading->problem, "it is cut off, so its first 3.0s were used; methods lack their names");
    assert_string_equal(last_of(&reading->evidence, PROFILE_CPU), "<unknown>;<unknown> 31 3000000000\n");
}

static void no_cut_and_no_changed_byte_upsets_the_reader(void **state) {
    uint64_t seed = 8;
    for (int version = 4; version <= 6; version += 2) {
        struct trace trace = start(version);
        add_contention(&trace, 1, DEBITING, 2);
        add_usage(&trace, 30, 0);
        add_samples(&trace, (uint32_t[]){DEBITING, 0}, EXTERNAL);
        add_rundown(&trace);
        AUTO_BUFFER file = finish(&trace);
        for (size_t at = strlen("Nettrace") + 2; at < file.length; at += 1 + at / 500) {
            AUTO(reading) cut = reading_of(bytes_prefix(buffer_bytes(&file), at));
            assert_string_not_equal(cut->problem, "");
            char kept = file.data[at];
            file.data[at] = (char)test_random(&seed);
            reading_free(reading_of(buffer_bytes(&file)));
            file.data[at] = kept;
        }
    }
}

static void generated_methods_go_by_the_names_that_their_authors_know(void **state) {
    static const char *const names[][3] = {
        {"Shop.Cart+<Add>d__3", "MoveNext", "Shop.Cart.Add"},
        {"Shop.Cart+<Add>d__3`1[System.__Canon]", "MoveNext", "Shop.Cart.Add"},
        {"Shop.Cart+<>c", "<Add>b__3_1", "Shop.Cart.Add.lambda1"},
        {"Shop.Cart+<>c__DisplayClass3_0", "<Add>b__2", "Shop.Cart.Add.lambda2"},
        {"Program+<>c+<<<Main>$>b__0_4>d", "MoveNext", "Program.Main.lambda4"},
        {"Shop.Cart+<<Add>g__Check|3_0>d", "MoveNext", "Shop.Cart.Add.Check"},
        {"Shop.Cart+Line", ".ctor", "Shop.Cart+Line.ctor"},
        {"Shop.Cart", "System.IDisposable.Dispose", "Shop.Cart.Dispose"},
        {"Shop.Cart+<Shop-IStore-Add>d__3", "MoveNext", "Shop.Cart.Add"},
        {"System.Box`1+Inner`1[System.Int32[],Shop.Cart+<Add>d__3]", "MoveNext", "System.Box+Inner.MoveNext"},
        {"<>f__AnonymousType0`2[A,B]", "get_id", "<>f__AnonymousType0.get_id"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_BUFFER name = {0};
        nettrace_name_add(&name, bytes_of(names[i][0]), bytes_of(names[i][1]));
        assert_string_equal(name.data, names[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_ran_is_cpu_however_it_is_flagged),
        cmocka_unit_test(a_burst_before_the_counters_first_reading_goes_by_the_nearest),
        cmocka_unit_test(the_kernels_samples_get_their_names_from_a_perf_map_or_a_trace),
        cmocka_unit_test(a_loop_that_is_stopped_at_many_addresses_ran_and_a_thread_parked_beside_it_did_not),
        cmocka_unit_test(an_async_method_is_one_frame_and_is_not_blamed_for_what_it_resumes),
        cmocka_unit_test(an_inlined_endpoint_is_named_after_what_it_calls),
        cmocka_unit_test(a_wait_with_no_frame_and_no_event_is_known_by_the_others_in_its_method),
        cmocka_unit_test(traces_of_one_process_share_their_names_and_lock_owners),
        cmocka_unit_test(an_exception_gives_its_type_and_not_its_message),
        cmocka_unit_test(a_trace_that_is_cut_off_gives_its_samples_and_says_why_they_have_no_names),
        cmocka_unit_test(no_cut_and_no_changed_byte_upsets_the_reader),
        cmocka_unit_test(generated_methods_go_by_the_names_that_their_authors_know),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
