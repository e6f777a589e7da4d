/* The legacy formats, perf script, folded stacks, memleak and traces. */
#include "base/buffer.h"
#include "base/timestamp.h"
#include "support/reading.h"

#define MAP \
    "00400000-00500000 r-xp 00001000 08:01 77    /srv/my shop\n" \
    "00500000-00600000 rw-p 00101000 08:01 77    /srv/my shop\n"

/* Each text, the kind and default type that it gives, and its samples. */
static const struct example {
    const char *text, *kind, *type, *samples;
} examples[] = {
    {"heap profile:  3: 1536 [  3: 1536] @ heap_v2/512\n  3: 1536 [  3: 1536] @ 0x400001 0x500001\n\nMAPPED_LIBRARIES:\n" MAP,
     "heap", "space", "<unknown>;[my shop] 4 2429 bytes=512\n"},
    {"heap profile: 1: 8 [5: 40] @ heapprofile\n1: 8 [5: 40] @ 0x1001\n--- Memory map: ---\n"
     "build=/b\n  1000-2000: $build/shop\n",
     "heap", "inuse_space", "[shop] 5 40 1 8 bytes=8\n"},
    {"heap profile: 1: 512 [2: 1024] @ heap/1024\n1: 512 [2: 1024] @ 0x11 0x21 0x31\n"
     "#\t0x10\tmain.grow+0x1\t/my src/a.go:3\n#\t0x20\tmain.main+0x2\t\t/a.go:9\n\n# runtime.MemStats\n# Alloc = 5\n",
     "heap", "inuse_space", "main.main;main.grow 3 1619 1 809 bytes=512\n"},
    {"heap profile: 1: 4096 [1: 4096] @ growthz\n1: 4096 [1: 4096] @ 0x11\n", "heap", "space",
     "<unknown> 1 4096 bytes=4096\n"},
    {"heap_v2/512\n  t*: 9: 9 [0: 0]\n  t0: 9: 9 [0: 0]\n@ 0x701 0x400001\n  t*: 3: 1536 [0: 0]\n  t0: 3: 1536 [0: 0]\n"
     "\nMAPPED_LIBRARIES:\n" MAP "0700-0800 r-xp 00000000 08:01 78 /lib/libjemalloc.so.2\n",
     "heap", "space", "[my shop] 4 2429 bytes=512\n"},
    {"--- mutex:\ncycles/second=2000000000\nsampling period=5\n400 3 @ 0x11\n#\t0x10\tmain.f+0x1\t/a.go:3\n", "mutex",
     "delay", "main.f 15 1000\n"},
    {"--- contention:\ncycles/second=1000000000\n400 3 @ 0x11\n", "block", "delay", "<unknown> 3 400\n"},
    {"--- mutex:\ncycles/second=1000000000\nsampling period=0\n", "mutex", "delay", ""},
    {"goroutine profile: total 3\n2 @ 0x11\n# labels: {\"a\":\"b\"}\n#\t0x10\tmain.f+0x1\t/a.go:3\n\n1 @\n#\t0x0\n",
     "goroutine", "goroutine", "main.f 2 a=b\n<unknown> 1\n"},

    {"main;a b(int; char) 2\nmain;c_[k] 1\n# note\n\nmain;a b(int; char)\t3\n", "cpu", "samples",
     "main;a b(int; char) 5\nmain;c_[k] 1\n"},
    {"a;b 9007199254740993\na;c\u00a0100.6\n", "cpu", "samples", "a;b 9007199254740993\na;c 101\n"},
    {"# mode: wall\na;b 0.25\n", "wall", "samples", "a;b 250000\n"},

    {"# ========\nshop 7/8 [001] 5.000100:     250000 cpu-clock:u: \n"
     "\t  40 f(int) const+0x1f (/srv/my (old) shop (deleted))\n\t  50 [unknown] (/lib/libc.so.6)\n\t   1 [unknown] ([unknown])\n",
     "cpu", "cpu", "<unknown>;[libc.so.6];f(int) const 1 250000 pid=7 thread=shop tid=8\n"},
    {"dd 9 1.0: 7 instructions: \n\t10 a (/x)\n\ndd 9 1.1: 20 cycles: \n\t10 a (/x)\n\ndd 9 1.2: 3 cache-misses: \n\t20 b (/x)\n",
     "cpu", "cycles", "a 1 7 0 0 0 0 thread=dd tid=9\na 0 0 1 20 0 0 thread=dd tid=9\nb 0 0 0 0 1 3 thread=dd tid=9\n"},
    {"   cc1 9 1.0: 5 cycles:  40 a+0x1 (/x)\n   cc1 9 1.1: 6 cycles:  40 a+0x1 (/x)\n", "cpu", "cycles",
     "a 2 11 thread=cc1 tid=9\n"},
    {"a 1 [000] 1.0: sched:sched_switch: prev_comm=a ==> next_comm=b\n\tffff schedule ([kernel.kallsyms])\n  core.c:7\n",
     "other", "sched:sched_switch", "schedule 1 thread=a tid=1\n"},
    {"a 1 1.0: cycles:\n\t30 bump (/x)\n\t30 lock (inlined)\n\t30 bump (/x)\n\t40 sort (/x)\n\t40 sort (/x)\n", "cpu",
     "cycles", "sort;sort;bump;lock 1 thread=a tid=1\n"},

    {"Attaching to pid 5, Ctrl+C to quit.\n[10:00:00] Top 10 stacks with outstanding allocations:\n"
     "\taddr = 7f00 size = 8\n\t64 bytes in 2 allocations from stack\n\t\toperator new[](unsigned long)+0x1c [libstdc++.so.6]\n"
     "\t\t0x00005612\tmain+0x4f [shop]\n\t\t[unknown] [libc.so.6]\n"
     "8 bytes in 1 allocations from stack\n\t0 [<00005612>] grow+0x1f /src/a.c:7\n\t1 [<00000001>] <null sym>\n",
     "heap", "inuse_space", "[libc.so.6];main;operator new[](unsigned long) 2 64\n<unknown>;grow 1 8\n"},
};

static void each_text_format_gives_its_samples(void **state) {
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        AUTO(reading) reading = reading_of_text(example->text);
        const struct profile *profile = reading_profile(reading);
        assert_string_equal(reading_samples(profile), example->samples);
        assert_string_equal(profile_kind_name(profile->kind), example->kind);
        assert_string_equal(profile_type_name(profile, profile->default_type), example->type);
    }
}

static void no_cut_and_no_changed_byte_upsets_a_reader(void **state) {
    uint64_t seed = 1;
    size_t recognised = 0;
    for (const struct example *example = examples; example < examples + COUNT_OF(examples); example++) {
        for (size_t at = 0; example->text[at]; at++) {
            AUTO_FREE char *cut = bytes_dup(bytes_prefix(bytes_of(example->text), at));
            AUTO_FREE char *changed = xstrdup(example->text);
            changed[at] = "\n 9-:[(@#"[test_random(&seed) % 9];
            AUTO(reading) first = reading_of_text(cut);
            AUTO(reading) second = reading_of_text(changed);
            recognised += first->evidence.profiles.count + second->evidence.profiles.count;
        }
    }
    assert_true(recognised > 1000);
}

static void perf_headings_keep_the_whole_thread_name(void **state) {
    static const char *const headings[][2] = {
        {"DOM Worker 4711 [002] 9.5: 3 cycles:", "f 1 3 thread=DOM Worker tid=4711\n"},
        {"Worker 2 4711 9.5: cycles:", "f 1 thread=Worker 2 tid=4711\n"},
        {"java 19983 cycles:", "f 1 thread=java tid=19983\n"},
        {"Worker 2  4711 cycles:", "f 1 thread=Worker 2 tid=4711\n"},
        {"sh    12          3 cycles:", "f 1 3 thread=sh tid=12\n"},
        {"java 19983 [001] 3 cycles:", "f 1 3 thread=java tid=19983\n"},
        {"tmux: server 31/32 9.5:", "f 1 pid=31 thread=tmux: server tid=32\n"},
        {":-1 -1 [000] 9.5: cpu_core/cycles/P:", "f 1 thread=:-1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        AUTO_FREE char *text = xasprintf("%s\n\t10 f (/x)\n", headings[i][0]);
        AUTO(reading) reading = reading_of_text(text);
        assert_string_equal(reading_samples(reading_profile(reading)), headings[i][1]);
        assert_int_equal(reading_profile(reading)->kind, PROFILE_CPU);
    }
}

static void lines_that_make_no_sense_are_counted_and_the_rest_is_used(void **state) {
    static const char *const files[][2] = {
        {"a 1 1.0: cycles:\n\t10 f (/x)\n\nLOST!\n\t20 g (/x)\n\na 1 3.5: cycles:\n\t10 f (/x)\n",
         "2 lines could not be read, from line 4 on"},
        {"a;b 1\na;c 1\na;d\n", "line 3 could not be read"},
        {"heap profile: 2: 2 [2: 2] @ heapprofile\n2: 2 [2: 2] @ 0x1\n2: 2 [2", "line 3 could not be read"},
        {"goroutine profile: total 9\n2 @ 0x1\n", "add up to 2 of the 9"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO(reading) reading = reading_of_text(files[i][0]);
        assert_contains(reading->problem, files[i][1]);
        assert_int_equal(profile_total(reading->evidence.profiles.items[0], 0), 2);
    }
}

static void perf_samples_span_the_time_between_the_first_and_the_last(void **state) {
    AUTO(reading) reading = reading_of_text("a 1 3.5: cycles:\n\t10 f (/x)\n\na 1 1.0: cycles:\n\t10 f (/x)\n");
    assert_int_equal(reading_profile(reading)->duration, 2500 * MILLISECOND);
}

static void memleak_reports_are_snapshots_also_across_midnight(void **state) {
    AUTO(reading)
    reading = reading_of_text("[23:59:58] Top 10 stacks with outstanding allocations:\n"
                              "[0:0:3] Top 1 stacks with outstanding allocations:\n"
                              "8 bytes in 1 allocations from stack\n\tf+0x1 [x]\n");
    struct profile **profiles = reading->evidence.profiles.items;
    assert_int_equal(reading->evidence.profiles.count, 2);
    assert_int_equal(profiles[1]->time - profiles[0]->time, 5 * SECOND);
    assert_int_equal(profile_total(profiles[1], 1), 8);
}

static void other_text_is_not_taken_for_a_profile(void **state) {
    static const char *const texts[] = {
        "nr_free_pages 12\nnr_dirty 3\n",
        "requests{agent=\"a;b\"} 1\n",
        "name;age\nann;31\n",
        "Mar  1 10:00:00 host cron[12]: 1 job (ok)\n",
        "[    1.500000] usb 1-1: new device\n[    1.600000] e1000 0000:00:03.0 eth0: 1 link (up)\n",
        "done; took 5 s\n",
        "Dec  1 10:00:00 host app[1]: worker 3 error: no\nDec  1 10:00:01 host app[1]: gave up (twice)\n",
        "10.0.0.1 \"GET / HTTP/1.1\" 200 \"Mozilla/5.0 (X11; Linux; rv:1.0)\" 0.003\n",
        "goroutine count is high [see above]:\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO(reading) reading = reading_of_text(texts[i]);
        assert_int_equal(reading->evidence.profiles.count, 0);
    }
}

/* The second frame of both records is the signal handler's, and the first record's leaf is there twice. */
static void binary_cpu_profiles_are_read_in_every_word_size_and_order(void **state) {
    static const uint64_t words[] = {0,        3,        0, 10000, 0,    2,    4, 0x400010, 0x91,
                                     0x400010, 0x400021, 1, 2,     0x30, 0x91, 0, 1,        0};
    for (unsigned form = 0; form < 4; form++) {
        size_t size = form & 1 ? 8 : 4;
        AUTO_BUFFER file = {0};
        for (size_t i = 0; i < COUNT_OF(words) * size; i++)
            buffer_add_byte(&file, (char)(words[i / size] >> 8 * (form & 2 ? size - 1 - i % size : i % size)));
        buffer_add_text(&file, MAP);
        AUTO(reading) reading = reading_of(buffer_bytes(&file));
        const struct profile *profile = reading_profile(reading);
        assert_string_equal(reading_samples(profile), "[my shop];[my shop] 2 20000000\n<unknown> 1 10000000\n");
        assert_int_equal(reading_frame(profile, 0, 0)->address, 0x400010);
        assert_int_equal(reading_frame(profile, 0, 1)->address, 0x400020);
        AUTO(reading) cut = reading_of(bytes_prefix(buffer_bytes(&file), 14 * size));
        assert_contains(cut->problem, "ends inside a record");
        assert_int_equal(profile_total(cut->evidence.profiles.items[0], 0), 2);
    }
}

#define LITERAL(text) ((struct bytes){text, sizeof(text) - 1})

static void traces_are_recognised_and_old_ones_refused(void **state) {
    const struct {
        struct bytes content;
        const char *format, *problem;
    } files[] = {
        {LITERAL("go 1.9 trace\0\0\0\0"), "Go trace", "from Go 1.9,"},
        {LITERAL("Nettrace\0\0\0\0\7\0\0\0\0\0\0\0"), "nettrace", "version 7"},
        {LITERAL("\x14\0\0\0!FastSerialization.1\4\4\1"), "nettrace", "netperf"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO(reading) reading = reading_of(files[i].content);
        assert_string_equal(reading->format, files[i].format);
        assert_contains(reading->problem, files[i].problem);
        assert_true(!*reading->problem == !*files[i].problem);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_text_format_gives_its_samples),
        cmocka_unit_test(no_cut_and_no_changed_byte_upsets_a_reader),
        cmocka_unit_test(perf_headings_keep_the_whole_thread_name),
        cmocka_unit_test(lines_that_make_no_sense_are_counted_and_the_rest_is_used),
        cmocka_unit_test(perf_samples_span_the_time_between_the_first_and_the_last),
        cmocka_unit_test(memleak_reports_are_snapshots_also_across_midnight),
        cmocka_unit_test(other_text_is_not_taken_for_a_profile),
        cmocka_unit_test(binary_cpu_profiles_are_read_in_every_word_size_and_order),
        cmocka_unit_test(traces_are_recognised_and_old_ones_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
