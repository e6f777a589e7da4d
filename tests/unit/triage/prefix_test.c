/* A bundle that is cut at any byte is triaged, with word of the damage, or refused with a reason. */
#include "loader/bundle_load.h"
#include "support/test.h"

#include <sys/mman.h>

#include "archive/pack.h"
#include "base/timestamp.h"
#include "formats/pprof/pprof.h"
#include "io/gzip.h"
#include "os/fd.h"
#include "report/report.h"

enum { CPU_SECONDS = 90 };

static void add_file(struct pack *pack, const char *path, struct bytes content) {
    AUTO(stream) in = stream_from_bytes(content);
    assert_ok(pack_add(pack, path, in, content.length));
}

static void add_profile(struct pack *pack) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = profile_new(pool);
    profile_add_type(profile, "cpu", "nanoseconds");
    profile->duration = 30 * SECOND;
    profile_add_sample(profile, test_stack(pool, "main.main;main.spin"), 0, &(int64_t){CPU_SECONDS * SECOND});
    AUTO_BUFFER packed = {0};
    pprof_write(profile, &packed);
    add_file(pack, "profile.prof", buffer_bytes(&packed));
}

static void write_bundle(int descriptor) {
    AUTO(pack) pack = pack_new(descriptor, "cprof-debug-1", HOUR);
    add_file(pack, "manifest.json",
             bytes_of("{\"format\": 1, \"outcome\": \"complete\", \"targets\": [{\"name\": \"web\", \"folder\": \"\"}],"
                      " \"files\": [{\"path\": \"web.log\"}, {\"path\": \"profile.prof\"}, {\"path\": \"m.prom\"}]}"));
    add_file(pack, "web.log", bytes_of("2026-03-01T10:00:00Z [INFO] one\n2026-03-01T10:00:01Z [WARN] two\n"));
    add_profile(pack);
    add_file(pack, "m.prom", bytes_of("# TYPE go_goroutines gauge\ngo_goroutines 1234\n"));
    assert_ok(pack_finish(pack));
}

/* Whatever is there is right. Returns how many of the three kinds of evidence are. */
static size_t count_evidence(const struct evidence *evidence) {
    vec_each(profile, &evidence->profiles)
        assert_int_equal(profile_total(*profile, 0), CPU_SECONDS * SECOND);
    vec_each(series, &evidence->series.all)
        assert_true(series->points.items[0].value == 1234);
    return (log_line_count(&evidence->log) > 0) + evidence->profiles.count + evidence->series.all.count;
}

static size_t triage(const struct rulebook *book, const char *path) {
    AUTO(bundle) bundle = NULL;
    AUTO(error) err = bundle_load(&path, 1, &bundle);
    if (err) {
        assert_true(bytes_starts_with(bytes_of(error_message(err)), path) && !strchr(error_message(err), '\n'));
        return 0;
    }
    const struct evidence *evidence = &bundle->targets.items[0]->evidence;
    size_t count = count_evidence(evidence);
    assert_true(count == 3 || bundle->problems.count);
    AUTO(diagnosis) diagnosis = diagnosis_make(book, bundle, report_add_short_name);
    assert_int_not_equal(diagnosis->verdict, VERDICT_HEALTHY);
    return count;
}

/* From the whole down to nothing, so a shorter prefix must never give more. */
static void triage_every_prefix(int descriptor, off_t length) {
    AUTO(rulebook) book = NULL;
    assert_ok(rulebook_load(NULL, 0, &book));
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", descriptor);
    size_t most = triage(book, path);
    assert_int_equal(most, 3);
    while (length-- > 0) {
        assert_int_equal(ftruncate(descriptor, length), 0);
        size_t count = triage(book, path);
        assert_true(count <= most);
        most = count;
    }
    close(descriptor);
}

static void any_prefix_of_a_bundle_is_triaged_or_refused(void **state) {
    int descriptor = memfd_create("bundle", MFD_CLOEXEC);
    write_bundle(descriptor);
    triage_every_prefix(descriptor, lseek(descriptor, 0, SEEK_END));
}

/* There, no checksum at the end gives the cut away. */
static void so_is_any_prefix_of_the_tar_file_inside(void **state) {
    int packed = memfd_create("bundle", MFD_CLOEXEC), plain = memfd_create("tar", MFD_CLOEXEC);
    write_bundle(packed);
    lseek(packed, 0, SEEK_SET);
    AUTO(stream) raw = stream_from_fd(packed);
    AUTO(stream) inflated = gzip_inflate(raw);
    struct bytes tar;
    assert_ok(stream_read_all(inflated, SIZE_MAX - 1, &tar));
    while (tar.data[tar.length - 2] == '\0')
        tar.length--;
    triage_every_prefix(plain, (off_t)fd_write(plain, tar));
    close(packed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_prefix_of_a_bundle_is_triaged_or_refused),
        cmocka_unit_test(so_is_any_prefix_of_the_tar_file_inside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
