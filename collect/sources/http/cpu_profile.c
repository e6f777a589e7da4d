/* Go CPU profiles, back to back. Go sends nothing of a profile until it ends, so each covers one interval at most, and
 * a service that dies loses only that one. If the server limits their length, an interval has several: profile.prof,
 * profile-2.prof and so on. Targets that share too few connections each get one time slot of every interval. */
#include "sources/http/go_cost.h"
#include "sources/http/pprof_fetch.h"

/* Profiles last whole seconds. One may run this far past its interval, if a gap would be left otherwise. */
#define MAX_OVERRUN (300 * MILLISECOND)

/* Go needs about this long, after a profile's seconds, to send it. */
#define SEND_TIME (250 * MILLISECOND)

struct cpu_profile_state {
    struct fetch fetch;
    struct timer next;
    int64_t max_seconds;
    int64_t max_seconds_before_cut; /* while a shorter profile is being tried after a cut-off; else 0 */
    bool server_is_busy;

    size_t interval;           /* the one being profiled, by its first snapshot */
    unsigned kept;             /* its profiles so far */
    unsigned reported_results; /* a bit for each `enum http_result` that has been recorded as a failure in it */
};

static char *profile_path(const struct target *target, int64_t seconds) {
    return xasprintf("%sprofile?seconds=%lld", target->service->profiles.path, (long long)seconds);
}

static void cpu_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!pprof_fetch_is_offered(target, CAPTURE_CPU))
        return;
    int64_t seconds = MAX((target->context->schedule.interval + MAX_OVERRUN) / SECOND, 1);
    AUTO_FREE char *path = profile_path(target, MIN(seconds, target->service->max_profile_seconds));
    AUTO_FREE char *action = xasprintf("GET %s", path);
    plan->add(plan, action, "<snapshot>/profile.prof", "back to back");
    plan->add(plan, "merge those", "profile.prof", "at the end");
}

/* A busy server is a failure only if it has cost a whole interval. */
static void end_interval(struct cpu_profile_state *cpu) {
    if (cpu->server_is_busy && !cpu->kept && !cpu->reported_results)
        fetch_give_up(&cpu->fetch);
    cpu->kept = 0;
    cpu->reported_results = 0;
}

static int64_t slot_length(const struct target *target) {
    return MAX(target->context->schedule.interval / (int64_t)target->share.slot_count, SECOND + SEND_TIME);
}

/* The start of the target's first time slot from `time` on. Without slots, that is `time` itself. */
static int64_t next_slot(const struct target *target, int64_t time) {
    if (!target->share.slot_count)
        return time;
    int64_t first = target->context->schedule.start + slot_length(target) * (int64_t)target->share.slot;
    if (time <= first)
        return first;
    int64_t period = slot_length(target) * (int64_t)target->share.slot_count;
    int64_t periods = (time - first + period - 1) / period;
    return first + periods * period;
}

static void set_file_name(struct cpu_profile_state *cpu) {
    AUTO_FREE char *name = cpu->kept ? xasprintf("profile-%u.prof", cpu->kept + 1) : xstrdup("profile.prof");
    free(cpu->fetch.file_name);
    cpu->fetch.file_name = target_snapshot_file(cpu->fetch.target, cpu->interval, name);
}

static void start_profile(void *state) {
    struct cpu_profile_state *cpu = state;
    struct target *target = cpu->fetch.target;
    const struct schedule *schedule = &target->context->schedule;
    if (target->context->phase != RUN_COLLECTING || cpu->fetch.disabled)
        return;
    /* The profile lasts until the end of the interval in which the shortest possible one would end. */
    int64_t now = loop_now();
    size_t ends_in = schedule_latest(schedule, now + SECOND - MAX_OVERRUN);
    bool is_first = !cpu->fetch.file_name;
    if (schedule_is_last(schedule, ends_in) && !is_first)
        return;
    int64_t seconds = (schedule_due(schedule, ends_in + 1) - now + MAX_OVERRUN) / SECOND;
    seconds = MIN(MAX(seconds, 1), cpu->max_seconds);

    /* With intervals of less than a second, a profile spans several, and is filed under the first. */
    size_t interval = MIN(ends_in, schedule_latest(schedule, now + schedule->interval / 2));
    if (interval != cpu->interval)
        end_interval(cpu);
    cpu->interval = interval;
    set_file_name(cpu);

    enum request_priority priority = cpu->fetch.has_succeeded ? PRIORITY_TREND : PRIORITY_REQUIRED;
    if (!fetch_admit(&cpu->fetch, (struct request_cost){.fixed = GO_COST_CPU_PROFILE}, priority)) {
        loop_arm(target->context->loop, &cpu->next, next_slot(target, now + seconds * SECOND));
        return;
    }
    AUTO_FREE char *path = profile_path(target, seconds);
    fetch_start(&cpu->fetch, path, cpu->fetch.file_name, seconds);
}

/* A timeout and a service that dies cut a profile off in the same way. The result of the shorter profile after it
 * tells them apart: if that fails too, the length was not the cause. */
static void resolve_cut_off(struct cpu_profile_state *cpu) {
    if (cpu->fetch.result == HTTP_RESULT_FAILED)
        cpu->max_seconds = cpu->max_seconds_before_cut;
    else
        target_note(cpu->fetch.target, CAPTURE_CPU, "a profile was cut off, so the next are of %llds at most",
                    (long long)cpu->max_seconds);
    cpu->max_seconds_before_cut = 0;
}

static void halve_length(struct cpu_profile_state *cpu) {
    const struct fetch *fetch = &cpu->fetch;
    if (fetch->result == HTTP_RESULT_CUT_OFF)
        cpu->max_seconds_before_cut = cpu->max_seconds;
    cpu->max_seconds = fetch->seconds / 2;
    if (fetch->result == HTTP_RESULT_TOO_LONG)
        target_note(fetch->target, CAPTURE_CPU,
                    "a profile of %llds was not served (%s), so the next are of %llds at most",
                    (long long)fetch->seconds, fetch->reason, (long long)cpu->max_seconds);
}

static void report_busy(const struct fetch *fetch) {
    AUTO_FREE char *cause = fetch_explain_wait(fetch, "is");
    target_note(fetch->target, CAPTURE_CPU, "%s, so there is a gap", cause);
    target_warn(fetch->target, "cpu: %s; asking again until it answers", cause);
}

/* Each kind of failure is recorded once in an interval. */
static void report_failure(struct cpu_profile_state *cpu) {
    struct fetch *fetch = &cpu->fetch;
    unsigned bit = 1U << fetch->result;
    if (cpu->reported_results & bit)
        return;
    cpu->reported_results |= bit;
    fetch_finish(fetch);
    if (fetch->result == HTTP_RESULT_TOO_LONG) /* even one second is too long */
        fetch->disabled = true;
}

/* Returns when the next profile should start. */
static int64_t handle_result(struct cpu_profile_state *cpu) {
    struct fetch *fetch = &cpu->fetch;
    int64_t retry_time = loop_now() + fetch->retry_delay;
    if (fetch->result == HTTP_RESULT_OK) {
        if (fetch_finish(fetch))
            cpu->kept++;
        /* A server that answers at once must not be asked in a tight loop. */
        return next_slot(fetch->target, fetch->sent + SECOND);
    }
    if (fetch->result == HTTP_RESULT_BUSY) {
        if (!cpu->server_is_busy)
            report_busy(fetch);
        return retry_time;
    }
    bool may_be_too_long = fetch->result == HTTP_RESULT_TOO_LONG || fetch->result == HTTP_RESULT_CUT_OFF;
    if (may_be_too_long && fetch->seconds > 1) {
        halve_length(cpu);
        if (fetch->result == HTTP_RESULT_TOO_LONG)
            return 0;
    }
    report_failure(cpu);
    return next_slot(fetch->target, retry_time);
}

static void on_fetched(struct fetch *fetch) {
    struct cpu_profile_state *cpu = fetch->owner;
    if (cpu->max_seconds_before_cut)
        resolve_cut_off(cpu);
    int64_t next_start = handle_result(cpu);
    cpu->server_is_busy = fetch->result == HTTP_RESULT_BUSY;
    if (fetch->is_denied && !fetch->has_succeeded)
        fetch->disabled = true;
    loop_arm(fetch->target->context->loop, &cpu->next, next_start);
}

static void *cpu_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct cpu_profile_state *cpu = xmalloc(sizeof *cpu);
    *cpu = (struct cpu_profile_state){
        .fetch = pprof_fetch_new(target, CAPTURE_CPU, on_fetched, cpu),
        .next = {.fire = start_profile, .context = cpu},
        .max_seconds = target->service->max_profile_seconds,
    };
    if (target->share.slot_count)
        cpu->max_seconds = MIN(cpu->max_seconds, (slot_length(target) - SEND_TIME) / SECOND);
    if (target->share.slot > 0)
        loop_arm(target->context->loop, &cpu->next, next_slot(target, 0));
    else
        start_profile(cpu);
    return cpu;
}

static void cpu_stop(void *state) {
    struct cpu_profile_state *cpu = state;
    fetch_stop(&cpu->fetch);
}

static bool cpu_busy(const void *state) {
    const struct cpu_profile_state *cpu = state;
    return fetch_busy(&cpu->fetch);
}

static void cpu_close(void *state) {
    struct cpu_profile_state *cpu = state;
    struct target *target = cpu->fetch.target;
    bool never_started = !cpu->fetch.file_name;
    if (never_started && !cpu->fetch.disabled && !target->context->interrupted)
        target_fail(target, CAPTURE_CPU, NULL, "its turn did not come; raise --duration or --connections");
    if (!fetch_busy(&cpu->fetch))
        end_interval(cpu);
    loop_disarm(target->context->loop, &cpu->next);
    fetch_close(&cpu->fetch);
    free(cpu);
}

const struct source cpu_profile_source = {
    .describe = cpu_describe,
    .open = cpu_open,
    .stop = cpu_stop,
    .busy = cpu_busy,
    .close = cpu_close,
};
