#include "sources/jvm/jvm.h"

#include <math.h>

#include "base/units.h"
#include "os/fd.h"
#include "sources/jvm/jvm_attach.h"
#include "sources/jvm/jvm_counters.h"
#include "sources/jvm/jvm_histogram.h"
#include "sources/jvm/jvm_request.h"
#include "sources/source.h"
#include "system/perf_map_file.h"
#include "system/system.h"

#define SOCKET_POLL_PERIOD (10 * MILLISECOND)

/* Thread dumps and histograms pause the JVM. Their total pause may be this long, plus this share of the run so far. */
#define PAUSE_ALLOWANCE_S 0.5
#define PAUSE_SHARE 0.01

/* A trend needs three dumps, so the first three get a larger allowance. A JVM that is short of CPU is slow to reach
 * a safepoint. */
#define FIRST_DUMPS_ALLOWANCE_S 3.0
enum { FIRST_DUMPS = 3 };

/* A histogram visits every object. The rate is a cautious guess, for one thread and small objects. */
#define MAX_HISTOGRAM_PAUSE_S 0.2
#define HISTOGRAM_BYTES_PER_S 1e9

/* The map has only the code that was compiled when it was written. Writing it stalls the compilers, so the time
 * until the next one is a multiple of how long it took. */
#define MIN_MAP_PERIOD (2 * SECOND)
enum { MAP_PERIOD_FACTOR = 100 };

/* In the order in which they are sent. The JVM takes one at a time. */
enum jvm_job { JOB_PERF_MAP, JOB_THREAD_DUMP, JOB_HISTOGRAM, JOB_COUNT };

static const struct {
    const char *command, *argument, *file;
    enum capture capture;
} jobs[JOB_COUNT] = {
    [JOB_PERF_MAP] = {"jcmd", "Compiler.perfmap", NULL, CAPTURE_CPU},
    /* Not with -l, which searches the whole heap for locks. */
    [JOB_THREAD_DUMP] = {"threaddump", "", "threads.txt", CAPTURE_THREAD},
    /* Without -all, it would force a full collection. */
    [JOB_HISTOGRAM] = {"inspectheap", "-all", "classes.json", CAPTURE_HEAP},
};

struct jvm {
    struct target *target;
    bool is_sampled; /* the kernel samples the process's stacks */
    int counters_fd; /* or -1 */
    struct jvm_attach attach;
    enum { JVM_DETACHED, JVM_ATTACHING, JVM_ATTACHED } state;
    struct timer socket_timer, map_timer;
    struct perf_map_file map_file;
    double mapped_compilations; /* the counter when the map was last written */
    double paused_s;            /* by our requests so far */
    size_t dumps;

    bool is_due[JOB_COUNT];
    size_t snapshot; /* the latest */

    struct jvm_request request;
    struct {
        enum jvm_job job;
        size_t snapshot;
        int64_t time; /* on the loop's clock */
        struct jvm_counters counters;
    } sent;
};

static void jvm_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!target->runtime.is_jvm)
        return;
    if (target_wants(target, CAPTURE_METRICS))
        plan->add(plan, "read the JVM's counters", "<snapshot>/jvm.prom", "at each snapshot");
    if (!target->runtime.can_attach)
        return;
    if (!jvm_attach_is_listening(target->pid))
        plan->add(plan, "send SIGQUIT, to open the attach socket", "-", "once");
    if (target_wants(target, CAPTURE_THREAD))
        plan->add(plan, "ask for a thread dump", "<snapshot>/threads.txt", "at each snapshot");
    if (target_wants(target, CAPTURE_HEAP))
        plan->add(plan, "ask for a class histogram", "<snapshot>/classes.json", "first and last, if the heap is small");
    if (target_wants(target, CAPTURE_CPU))
        plan->add(plan, "have a perf map written in its /tmp", "-", "as code is compiled; removed at the end");
}

static void store_counters(struct jvm *jvm, const struct jvm_counters *counters) {
    const struct {
        const char *name;
        double value;
    } metrics[] = {
        {"jvm_heap_young_bytes", counters->young_bytes},
        {"jvm_heap_old_bytes", counters->old_bytes},
        {"jvm_heap_old_max_bytes", counters->old_max_bytes},
        {"jvm_metaspace_bytes", counters->metaspace_bytes},
        {"jvm_collections_total", counters->collections},
        {"jvm_full_collections_total", counters->full_collections},
        {"jvm_collection_pause_seconds_total", counters->gc_pause_s},
        {"jvm_safepoint_seconds_total", counters->safepoint_s},
        {"jvm_live_threads", counters->threads},
    };
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const char *type = bytes_ends_with(bytes_of(metrics[i].name), "_total") ? "counter" : "gauge";
        if (isfinite(metrics[i].value))
            buffer_printf(&text, "# TYPE %s %s\n%s %.15g\n", metrics[i].name, type, metrics[i].name, metrics[i].value);
    }
    AUTO_FREE char *path = target_snapshot_file(jvm->target, jvm->snapshot, "jvm.prom");
    struct spool_file *file = target_create_file(jvm->target, path, "metrics", SPOOL_WHOLE);
    spool_write(file, buffer_bytes(&text));
    target_check(jvm->target, CAPTURE_METRICS, path, spool_keep(file));
}

static void detach(struct jvm *jvm, const char *reason) {
    jvm->state = JVM_DETACHED;
    target_fail(jvm->target, CAPTURE_NONE, NULL, "%s. Thread dumps and the names of Java methods are missing", reason);
}

/* Whether the job's pause fits the allowance. If not, its file is recorded as absent. */
static bool pause_fits(struct jvm *jvm, enum jvm_job job, const struct jvm_counters *counters) {
    struct target *target = jvm->target;
    AUTO_FREE char *path = target_snapshot_file(target, jvm->snapshot, jobs[job].file);
    double elapsed_s = timestamp_seconds(loop_now() - target->context->schedule.start);
    bool is_first_dump = job == JOB_THREAD_DUMP && jvm->dumps < FIRST_DUMPS;
    double allowance_s = is_first_dump ? FIRST_DUMPS_ALLOWANCE_S : PAUSE_ALLOWANCE_S;
    if (jvm->paused_s > allowance_s + PAUSE_SHARE * elapsed_s) {
        target_absent(target, jobs[job].capture, path, "the earlier requests have paused the JVM for long enough");
        return false;
    }
    double heap_bytes = fmax(counters->young_bytes, 0) + counters->old_bytes;
    if (job == JOB_HISTOGRAM && !(heap_bytes / HISTOGRAM_BYTES_PER_S <= MAX_HISTOGRAM_PAUSE_S)) {
        target_absent(target, CAPTURE_HEAP, path, "a class histogram is taken only of a heap known to be under %s",
                      units_size(MAX_HISTOGRAM_PAUSE_S * HISTOGRAM_BYTES_PER_S).text);
        return false;
    }
    return true;
}

/* Whether code was compiled since the map was last written. If not, it schedules the next check. */
static bool needs_map(struct jvm *jvm, const struct jvm_counters *counters) {
    if (counters->compilations != jvm->mapped_compilations)
        return true;
    loop_arm(jvm->target->context->loop, &jvm->map_timer, loop_now() + MIN_MAP_PERIOD);
    return false;
}

static void send_next(struct jvm *jvm) {
    struct target *target = jvm->target;
    for (enum jvm_job job = 0; job < JOB_COUNT; job++) {
        if (jvm->state != JVM_ATTACHED || jvm_request_is_open(&jvm->request) || !jvm->is_due[job])
            continue;
        jvm->is_due[job] = false;
        struct jvm_counters *counters = &jvm->sent.counters;
        jvm_counters_read(jvm->counters_fd, counters);
        if (job == JOB_PERF_MAP && !needs_map(jvm, counters))
            continue;
        if (job != JOB_PERF_MAP && !pause_fits(jvm, job, counters))
            continue;
        jvm->sent.job = job;
        jvm->sent.snapshot = jvm->snapshot;
        jvm->sent.time = loop_now();
        AUTO(error) err =
            jvm_request_start(&jvm->request, target->context->loop, target->pid, jobs[job].command, jobs[job].argument);
        if (err)
            target_fail(target, jobs[job].capture, NULL, "%s", error_message(err));
    }
}

static void on_map_written(struct jvm *jvm, const struct error *err) {
    struct target *target = jvm->target;
    if (err) {
        target_absent(target, CAPTURE_CPU, NULL, "Java methods have no names, which needs JDK 17 or later: %s",
                      error_message(err));
        return;
    }
    jvm->mapped_compilations = jvm->sent.counters.compilations;
    int64_t period = MAX(MIN_MAP_PERIOD, MAP_PERIOD_FACTOR * (loop_now() - jvm->sent.time));
    if (target->context->phase == RUN_COLLECTING)
        loop_arm(target->context->loop, &jvm->map_timer, loop_now() + period);
}

/* The JVM's time at safepoints during the request, minus that of garbage collections. Without counters, it is the
 * request's whole duration. */
static double pause_of_request(const struct jvm *jvm) {
    const struct jvm_counters *before = &jvm->sent.counters;
    struct jvm_counters after;
    jvm_counters_read(jvm->counters_fd, &after);
    double pause_s = (after.safepoint_s - before->safepoint_s) - (after.gc_pause_s - before->gc_pause_s);
    if (isnan(pause_s))
        return timestamp_seconds(loop_now() - jvm->sent.time);
    return fmax(pause_s, 0);
}

static void store_output(struct jvm *jvm, const struct error *err, struct bytes output) {
    struct target *target = jvm->target;
    enum jvm_job job = jvm->sent.job;
    AUTO_FREE char *path = target_snapshot_file(target, jvm->sent.snapshot, jobs[job].file);
    if (err) {
        target_fail(target, jobs[job].capture, path, "%s", error_message(err));
    } else if (job == JOB_HISTOGRAM) {
        AUTO(cJSON) histogram = jvm_histogram_parse(output);
        target_store_json(target, CAPTURE_HEAP, path, "record", histogram);
    } else {
        /* The first line is the JVM's local time, with no zone. The manifest has the true one. */
        if (!bytes_starts_with(output, "Full thread dump"))
            bytes_cut(&output, '\n');
        struct spool_file *file = target_create_file(target, path, "thread", SPOOL_WHOLE);
        spool_label(file)->start = schedule_date(&target->context->schedule, jvm->sent.time);
        spool_write(file, output);
        jvm->dumps++;
        target_check(target, CAPTURE_THREAD, path, spool_keep(file));
    }
}

static void on_request_done(void *context, const struct error *err, struct bytes output) {
    struct jvm *jvm = context;
    if (jvm->sent.job == JOB_PERF_MAP) {
        on_map_written(jvm, err);
    } else {
        jvm->paused_s += pause_of_request(jvm);
        store_output(jvm, err, output);
    }
    send_next(jvm);
}

static void on_map_due(void *context) {
    struct jvm *jvm = context;
    jvm->is_due[JOB_PERF_MAP] = true;
    send_next(jvm);
}

/* The signal is never sent twice: a JVM that does not take it as a request prints a thread dump to its own output. */
static void poll_socket(void *context) {
    struct jvm *jvm = context;
    if (jvm_attach_is_listening(jvm->target->pid)) {
        jvm_attach_remove_trigger(&jvm->attach);
        jvm->state = JVM_ATTACHED;
        send_next(jvm);
    } else if (target_has_ended(jvm->target)) {
        detach(jvm, "the process has ended");
    } else {
        int64_t waited = loop_now() - jvm->target->context->schedule.start;
        loop_arm(jvm->target->context->loop, &jvm->socket_timer, loop_now() + MAX(SOCKET_POLL_PERIOD, waited / 4));
    }
}

static void start_attaching(struct jvm *jvm) {
    struct target *target = jvm->target;
    if (target_has_ended(target)) {
        detach(jvm, "the process has ended");
        return;
    }
    AUTO(error) err = jvm_attach_request(&jvm->attach);
    if (err) {
        detach(jvm, error_message(err));
        return;
    }
    jvm->state = JVM_ATTACHING;
    jvm->is_due[JOB_PERF_MAP] = jvm->is_sampled && perf_map_file_claim(&jvm->map_file, target->pid);
    poll_socket(jvm);
}

static void *jvm_open(struct target *target) {
    if (!target->runtime.is_jvm)
        return NULL;
    struct jvm *jvm = xmalloc(sizeof *jvm);
    *jvm = (struct jvm){.target = target,
                        .counters_fd = jvm_counters_open(target->pid),
                        .attach = {.pid = target->pid},
                        .socket_timer = {.fire = poll_socket, .context = jvm},
                        .map_timer = {.fire = on_map_due, .context = jvm},
                        .mapped_compilations = NAN,
                        .request = {.done = on_request_done, .context = jvm}};
    struct jvm_counters counters;
    if (jvm_counters_read(jvm->counters_fd, &counters)) {
        target->version = arena_copy(target->context->arena, bytes_of(counters.version));
        target_update_manifest(target);
    } else if (target_wants(target, CAPTURE_METRICS)) {
        target_absent(target, CAPTURE_METRICS, NULL,
                      "the JVM's counters can't be read, as with -XX:-UsePerfData or -XX:+PerfDisableSharedMem");
    }
    return jvm;
}

static void jvm_start(void *state, bool is_sampled) {
    struct jvm *jvm = state;
    jvm->is_sampled = is_sampled;
    if (is_sampled || target_wants(jvm->target, CAPTURE_THREAD) || target_wants(jvm->target, CAPTURE_HEAP))
        start_attaching(jvm);
}

static void jvm_snapshot(void *state, size_t snapshot) {
    struct jvm *jvm = state;
    struct target *target = jvm->target;
    if (jvm->is_due[JOB_THREAD_DUMP] && jvm->state != JVM_DETACHED) {
        AUTO_FREE char *path = target_snapshot_file(target, jvm->snapshot, jobs[JOB_THREAD_DUMP].file);
        target_absent(target, CAPTURE_THREAD, path, "an earlier request was still unanswered");
    }
    jvm->snapshot = snapshot;
    if (target_has_ended(target))
        return;
    struct jvm_counters counters;
    if (target_wants(target, CAPTURE_METRICS) && jvm_counters_read(jvm->counters_fd, &counters))
        store_counters(jvm, &counters);
    bool is_first_or_last = snapshot == 0 || snapshot + 1 == target->context->schedule.count;
    jvm->is_due[JOB_THREAD_DUMP] = target->runtime.can_attach && target_wants(target, CAPTURE_THREAD);
    if (is_first_or_last && target_wants(target, CAPTURE_HEAP))
        jvm->is_due[JOB_HISTOGRAM] = true;
    send_next(jvm);
}

static void jvm_stop(void *state) {
    struct jvm *jvm = state;
    loop_disarm(jvm->target->context->loop, &jvm->map_timer);
    jvm->is_due[JOB_PERF_MAP] = false;
    if (jvm->target->context->interrupted)
        memset(jvm->is_due, 0, sizeof jvm->is_due);
}

static bool jvm_busy(const void *state) {
    const struct jvm *jvm = state;
    return jvm->state == JVM_ATTACHING || jvm_request_is_open(&jvm->request);
}

static void jvm_close(void *state) {
    struct jvm *jvm = state;
    struct target *target = jvm->target;
    if (jvm->state == JVM_ATTACHING)
        detach(jvm, "the JVM never opened its attach socket");
    if (jvm_request_is_open(&jvm->request))
        target_fail(target, jobs[jvm->sent.job].capture, NULL, "the JVM did not answer; it may be stopped or paused");
    jvm_request_close(&jvm->request);
    loop_disarm(target->context->loop, &jvm->socket_timer);
    loop_disarm(target->context->loop, &jvm->map_timer);
    jvm_attach_remove_trigger(&jvm->attach);
    perf_map_file_remove(&jvm->map_file);
    if (jvm->counters_fd >= 0)
        close(jvm->counters_fd);
    free(jvm);
}

bool jvm_can_attach(pid_t pid) {
    AUTO(error) err = jvm_attach_check(pid);
    return !err;
}

const struct source jvm_source = {.describe = jvm_describe,
                                  .open = jvm_open,
                                  .start = jvm_start,
                                  .snapshot = jvm_snapshot,
                                  .stop = jvm_stop,
                                  .busy = jvm_busy,
                                  .close = jvm_close};
