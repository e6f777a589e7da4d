#include "base/buffer.h"
#include "support/reading.h"

#define BANNER "Full thread dump OpenJDK 64-Bit Server VM (17.0.9+9 mixed mode):\n\n"
#define POST \
    "\"post\" #12 prio=5 os_prio=0 tid=0x7f01 nid=0x2a waiting for monitor entry [0x7f02]\n" \
    "   java.lang.Thread.State: BLOCKED (on object monitor)\n" \
    "\tat com.example.Audit.note(Audit.java:8)\n" \
    "\t- waiting to lock <0x0000000700000010> (a com.example.Audit)\n" \
    "\tat com.example.Ledger.post(Ledger.java:20)\n" \
    "\t- locked <0x0000000700000020> (a com.example.Ledger)\n" \
    "\tat java.lang.Thread.run(java.base@17.0.9/Thread.java:840)\n\n"
#define JVM_THREAD "\"VM Thread\" os_prio=0 cpu=3.00ms elapsed=9.2s tid=0x7f05 nid=0x20 runnable\n\n"

static const struct object_ref *refs_of(const struct profile *dump, size_t thread) {
    return &dump->refs.items[dump->threads.items[thread].first_ref];
}

static void a_thread_has_its_frames_its_id_and_its_locks(void **state) {
    AUTO(reading) reading = reading_of_text(BANNER POST JVM_THREAD);
    const struct profile *dump = reading_profile(reading);
    assert_int_equal(dump->kind, PROFILE_THREAD);
    assert_int_equal(dump->threads.count, 1);
    assert_int_equal(dump->threads.items[0].id, 42);
    assert_contains(reading_samples(dump), "java.lang.Thread.run;com.example.Ledger.post;com.example.Audit.note 1");
    assert_int_equal(reading_frame(dump, 0, 2)->line, 840);
    const struct object_ref *refs = refs_of(dump, 0);
    assert_true(refs[0].use == OBJECT_AWAITED && refs[0].address == 0x700000010 && refs[0].depth == 0);
    assert_true(refs[1].use == OBJECT_HELD && refs[1].address == 0x700000020 && refs[1].depth == 1);
}

static void a_monitor_is_not_held_during_its_wait(void **state) {
    AUTO(reading) reading = reading_of_text("\"take\" #9 prio=5 tid=0x1 nid=9 in Object.wait()\n"
                                            "\tat java.lang.Object.wait(Native Method)\n"
                                            "\t- waiting on <0x10> (a com.example.Queue)\n"
                                            "\tat com.example.Queue.take(Queue.java:5)\n"
                                            "\t- locked <0x10> (a com.example.Queue)\n");
    const struct profile *dump = reading_profile(reading);
    assert_int_equal(dump->threads.items[0].ref_count, 1);
    assert_int_equal(refs_of(dump, 0)->use, OBJECT_AWAITED);
}

static void several_dumps_are_told_apart_with_or_without_their_banners(void **state) {
    static const char *const texts[] = {BANNER POST BANNER POST BANNER POST, POST POST POST};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO(reading) reading = reading_of_text(texts[i]);
        assert_int_equal(reading->evidence.profiles.count, 3);
    }
}

static void the_jvms_report_of_a_deadlock_names_an_owner_and_adds_no_thread(void **state) {
    AUTO(reading) reading = reading_of_text(
        POST "\"scan\" #13 prio=5 tid=0x7f03 nid=43 waiting on condition\n"
             "\tat jdk.internal.misc.Unsafe.park(Native Method)\n"
             "\t- parking to wait for  <0x30> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)\n\n"
             "Found one Java-level deadlock:\n=====\n\"scan\":\n  waiting for ownable synchronizer 0x30,\n"
             "  which is held by \"post\"\n\nJava stack information for the threads listed above:\n"
             "\"scan\":\n\tat jdk.internal.misc.Unsafe.park(Native Method)\n\nFound 1 deadlock.\n");
    const struct profile *dump = reading_profile(reading);
    assert_int_equal(dump->threads.count, 2);
    assert_contains(reading_samples(dump), LABEL_LOCK_OWNER "=42");
}

static void the_forms_of_thread_mx_bean_are_read_behind_a_log(void **state) {
    static const char *const headers[] = {"\"post\" prio=5 Id=12 BLOCKED on a.Audit@1b6d owned by \"scan\" Id=13",
                                          "\"post\" Id=12 BLOCKED on a.Audit@1b6d", "\"post\" - Thread t@12"};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        AUTO_BUFFER text = {0};
        for (int line = 0; line < 1000; line++)
            buffer_printf(&text, "2026-03-01T10:00:00Z INFO served request %d\n", line);
        buffer_printf(&text, "%s\n\tat app//com.example.Audit.note(Audit.java:8)\n\t-  blocked on a.Audit@1b6d\n",
                      headers[i]);
        AUTO(reading) reading = reading_of_text(text.data);
        const struct profile *dump = reading_profile(reading);
        assert_int_equal(dump->threads.items[0].id, 12);
        assert_int_equal(refs_of(dump, 0)->address, 0x1b6d);
        assert_contains(reading_samples(dump), "com.example.Audit.note 1");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_has_its_frames_its_id_and_its_locks),
        cmocka_unit_test(a_monitor_is_not_held_during_its_wait),
        cmocka_unit_test(several_dumps_are_told_apart_with_or_without_their_banners),
        cmocka_unit_test(the_jvms_report_of_a_deadlock_names_an_owner_and_adds_no_thread),
        cmocka_unit_test(the_forms_of_thread_mx_bean_are_read_behind_a_log),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
