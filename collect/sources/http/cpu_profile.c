/* CPU profiles, back to back. Go sends nothing of one until it ends, so each covers one interval at most: a service
 * that dies costs only that. Where the server allows less, an interval has several: profile.prof, profile-2.prof, …
 * Targets that have too few connections between them take turns, each with a part of every interval. */
#include "sources/http/fetch.h"
#include "sources/http/go_cost.h"
#include "sources/source.h"

/* Profiles last whole seconds. One may run this far past its interval, where the next would otherwise wait. */
#define OVERRUN (300 * MILLISECOND)

/* Go needs about this long, after a profile's seconds, to send it. */
#define WRAPPING_UP (250 * MILLISECOND)

struct cpu_profile_state {
    struct fetch fetch;
    struct timer next;
    int64_t longest; /* in seconds */
    int64_t uncut;   /* what that was before the last profile was cut off, or 0 */
    size_t interval; /* the one being profiled, by its first snapshot */
    unsigned pieces; /* of it, that were kept */
    unsigned failed; /* a bit for each verdict that the manifest has of it */
    bool waiting;    /* for a server that is busy */
};

static void cpu_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!fetch_is_offered(target, CAPTURE_CPU))
        return;
    int64_t seconds =
        MIN(MAX((target->context->schedule.interval + OVERRUN) / SECOND, 1), target->service->max_profile_seconds);
    AUTO_FREE char *action =
        xasprintf("GET %sprofile?seconds=%lld", target->service->profiles.path, (long long)seconds);
    plan->add(plan, action, "<snapshot>/profile.prof", "back to back");
    plan->add(plan, "merge those", "profile.prof", "at the end");
}

/* Waiting is no failure, unless it has cost a whole interval. */
static void end_interval(struct cpu_profile_state *cpu) {
    if (cpu->waiting && !cpu->pieces && !cpu->failed)
        fetch_give_up(&cpu->fetch);
    cpu->pieces = 0;
    cpu->failed = 0;
}

static int64_t turn_length(const struct target *target) {
    return MAX(target->context->schedule.interval / (int64_t)target->share.slot_count, SECOND + WRAPPING_UP);
}

/* The start of the target's first turn from `time` on. */
static int64_t next_turn(const struct target *target, int64_t time) {
    if (!target->share.slot_count)
        return time;
    int64_t round = turn_length(target) * (int64_t)target->share.slot_count;
    int64_t first = target->context->schedule.start + turn_length(target) * (int64_t)target->share.slot;
    return time <= first ? first : first + (time - first + round - 1) / round * round;
}

static void start_next(void *state) {
    struct cpu_profile_state *cpu = state;
    struct target *target = cpu->fetch.target;
    const struct schedule *schedule = &target->context->schedule;
    int64_t now = loop_now();
    size_t interval = schedule_latest(schedule, now + SECOND - OVERRUN);
    bool is_first = !cpu->fetch.file_name;
    if (target->context->phase != RUN_COLLECTING || cpu->fetch.disabled ||
        (interval == schedule->count - 1 && !is_first))
        return;
    /* Intervals of under a second are profiled several at a time. */
    int64_t seconds = (schedule_due(schedule, interval + 1) - now + OVERRUN) / SECOND;
    interval = MIN(interval, schedule_latest(schedule, now + schedule->interval / 2));
    if (interval != cpu->interval)
        end_interval(cpu);
    cpu->interval = interval;

    seconds = MIN(MAX(seconds, 1), cpu->longest);
    AUTO_FREE char *path = xasprintf("%sprofile?seconds=%lld", target->service->profiles.path, (long long)seconds);
    AUTO_FREE char *name = cpu->pieces ? xasprintf("profile-%u.prof", cpu->pieces + 1) : xstrdup("profile.prof");
    free(cpu->fetch.file_name);
    cpu->fetch.file_name = target_snapshot_file(target, interval, name);
    enum request_priority priority = cpu->fetch.has_succeeded ? PRIORITY_TREND : PRIORITY_REQUIRED;
    if (fetch_admit(&cpu->fetch, (struct request_cost){.fixed = GO_COST_CPU_PROFILE}, priority))
        fetch_start(&cpu->fetch, path, cpu->fetch.file_name, seconds);
    else
        loop_arm(target->context->loop, &cpu->next, next_turn(target, now + seconds * SECOND));
}

/* A timeout and a service that dies cut a profile off alike. The answer to a shorter one tells them apart. */
static void review_cut(struct cpu_profile_state *cpu) {
    if (cpu->fetch.result == HTTP_RESULT_FAILED)
        cpu->longest = cpu->uncut;
    else
        target_note(cpu->fetch.target, CAPTURE_CPU, "a profile was cut off, so the next are of %llds at most",
                    (long long)cpu->longest);
    cpu->uncut = 0;
}

static void shorten(struct cpu_profile_state *cpu) {
    cpu->uncut = cpu->fetch.result == HTTP_RESULT_CUT_OFF ? cpu->longest : 0;
    cpu->longest = cpu->fetch.seconds / 2;
    if (!cpu->uncut)
        target_note(cpu->fetch.target, CAPTURE_CPU,
                    "a profile of %llds was not served (%s), so the next are of %llds at most",
                    (long long)cpu->fetch.seconds, cpu->fetch.reason, (long long)cpu->longest);
}

static void begin_waiting(struct cpu_profile_state *cpu) {
    AUTO_FREE char *cause = fetch_explain_wait(&cpu->fetch, "is");
    target_note(cpu->fetch.target, CAPTURE_CPU, "%s, so there is a gap", cause);
    target_warn(cpu->fetch.target, "cpu: %s; asking again until it answers", cause);
}

static void on_fetched(struct fetch *fetch) {
    struct cpu_profile_state *cpu = fetch->owner;
    bool was_waiting = cpu->waiting;
    cpu->waiting = fetch->result == HTTP_RESULT_BUSY;
    bool can_shorten =
        (fetch->result == HTTP_RESULT_TOO_LONG || fetch->result == HTTP_RESULT_CUT_OFF) && fetch->seconds > 1;
    int64_t due = loop_now() + fetch->retry_delay;
    if (!cpu->waiting)
        due = next_turn(fetch->target, due);
    if (cpu->uncut)
        review_cut(cpu);
    if (can_shorten)
        shorten(cpu);
    if (fetch->result == HTTP_RESULT_OK) {
        cpu->pieces += fetch_finish(fetch);
        /* A server that answers at once must not be asked in a tight loop. */
        due = next_turn(fetch->target, fetch->sent + SECOND);
    } else if (fetch->result == HTTP_RESULT_TOO_LONG && can_shorten) {
        due = 0;
    } else if (cpu->waiting) {
        if (!was_waiting)
            begin_waiting(cpu);
    } else if (!(cpu->failed & 1U << fetch->result)) {
        fetch_finish(fetch);
        cpu->failed |= 1U << fetch->result;
        fetch->disabled |= fetch->result == HTTP_RESULT_TOO_LONG;
    }
    fetch->disabled |= !fetch->has_succeeded && fetch->is_denied;
    loop_arm(fetch->target->context->loop, &cpu->next, due);
}

static void *cpu_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct cpu_profile_state *cpu = xmalloc(sizeof *cpu);
    *cpu = (struct cpu_profile_state){.fetch = fetch_of_profile(target, CAPTURE_CPU, on_fetched, cpu),
                                      .next = {.fire = start_next, .context = cpu},
                                      .longest = target->service->max_profile_seconds};
    if (target->share.slot_count)
        cpu->longest = MIN(cpu->longest, (turn_length(target) - WRAPPING_UP) / SECOND);
    if (target->share.slot)
        loop_arm(target->context->loop, &cpu->next, next_turn(target, 0));
    else
        start_next(cpu);
    return cpu;
}

static void cpu_stop(void *state) {
    fetch_stop(&((struct cpu_profile_state *)state)->fetch);
}

static bool cpu_busy(const void *state) {
    return fetch_busy(&((const struct cpu_profile_state *)state)->fetch);
}

static void cpu_close(void *state) {
    struct cpu_profile_state *cpu = state;
    struct target *target = cpu->fetch.target;
    if (!cpu->fetch.file_name && !cpu->fetch.disabled && !target->context->interrupted)
        target_fail(target, CAPTURE_CPU, NULL, "its turn did not come; raise --duration or --connections");
    if (!fetch_busy(&cpu->fetch))
        end_interval(cpu);
    loop_disarm(target->context->loop, &cpu->next);
    fetch_close(&cpu->fetch);
    free(cpu);
}

const struct source cpu_profile_source = {
    .describe = cpu_describe, .open = cpu_open, .stop = cpu_stop, .busy = cpu_busy, .close = cpu_close};
