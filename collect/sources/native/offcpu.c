/* offcpu.prof for each interval: where threads are blocked, and for how long. It traces context switches while that
 * is allowed and cheap. Otherwise it looks at the threads many times a second, which costs them nothing. */
#include <errno.h>

#include "sources/native/file_call.h"
#include "sources/native/switches.h"
#include "sources/source.h"

/* The period is no round number, so that it does not keep step with the target's own timers. */
#define SHORTEST_PERIOD (23 * MILLISECOND)
#define PERIOD_PER_THREAD (MILLISECOND / 2)
#define LISTING_PERIOD (SECOND / 2)

struct offcpu {
    struct arena *arena;
    struct target *target;
    struct tally tally;
    struct switches *switches; /* NULL where it looks instead */
    struct glancer *glancer;
    native_threads threads;
    int64_t listed_at, looked_at;
    struct timer timer;
};

static bool applies(const struct target *target) {
    return target_is_native(target) && !target->all_processes && !target->is_traced &&
           target_wants(target, CAPTURE_OFFCPU);
}

static void offcpu_describe(const struct target *target, struct plan *plan) {
    if (applies(target))
        plan->add(plan, "trace context switches, or poll /proc", "<snapshot>/offcpu.prof", "over each interval");
}

static struct sample sample_of(struct offcpu *offcpu, const struct glance *glance) {
    struct label file;
    bool has_file = glance->kind == WAIT_KIND_DISK && file_call_find(glance->call) &&
                    file_call_label(offcpu->tally.profile->pool, glance->thread.tid, glance->arguments[0], &file) ==
                        FILE_CALL_ON_DISK;
    return (struct sample){glance->stack, glance_labels(offcpu->glancer, glance, &file, has_file)};
}

/* Takes each blocked thread to have been so since the last look. */
static void look(struct offcpu *offcpu) {
    int64_t now = loop_now();
    if (now - offcpu->listed_at >= LISTING_PERIOD) {
        offcpu->threads.count = 0;
        native_list_threads(offcpu->target, &offcpu->threads);
        offcpu->listed_at = now;
    }
    struct glance glance;
    vec_each(thread, &offcpu->threads) {
        if (!glance_at(offcpu->glancer, *thread, &glance) || !glance.blocked)
            continue;
        if (offcpu->switches)
            switches_assume(offcpu->switches, thread->tid, sample_of(offcpu, &glance), offcpu->looked_at);
        else
            tally_add(&offcpu->tally, sample_of(offcpu, &glance), (int64_t[]){now - offcpu->looked_at});
    }
    offcpu->looked_at = now;
}

/* Brings the tally up to the time in `looked_at`. */
static void catch_up(struct offcpu *offcpu) {
    if (offcpu->switches)
        offcpu->looked_at = switches_settle(offcpu->switches);
    if (offcpu->switches && switches_overrun(offcpu->switches)) {
        switches_free(TAKE(offcpu->switches));
        target_note(offcpu->target, CAPTURE_OFFCPU,
                    "its threads switch more than %d times a second, or faster than can be read; "
                    "blocked time is sampled from here on",
                    TALLY_MOST_EVENTS);
    }
    if (!offcpu->switches)
        look(offcpu);
}

static void on_timer(void *context) {
    struct offcpu *offcpu = context;
    if (offcpu->switches)
        switches_drain(offcpu->switches);
    if (!offcpu->switches || switches_overrun(offcpu->switches))
        catch_up(offcpu);
    int64_t period = offcpu->switches ? 0 : (int64_t)offcpu->threads.count * PERIOD_PER_THREAD;
    loop_arm(offcpu->target->run->loop, &offcpu->timer, loop_now() + MAX(period, SHORTEST_PERIOD));
}

static void *offcpu_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct arena *arena = arena_new();
    struct offcpu *offcpu = arena_one(arena, struct offcpu);
    *offcpu = (struct offcpu){.arena = arena,
                              .target = target,
                              .tally = tally_start(target, CAPTURE_OFFCPU, PROFILE_OFFCPU, "offcpu.prof"),
                              .glancer = glance_new(arena, target, CAPTURE_OFFCPU),
                              .timer = {.fire = on_timer, .context = offcpu}};
    profile_add_type(offcpu->tally.profile, "off_cpu", "nanoseconds");
    return offcpu;
}

/* Not before the first snapshot has loaded the target's symbols, during which a ring would fill up. */
static void begin(struct offcpu *offcpu) {
    int failure = switches_open(&offcpu->tally, &offcpu->switches);
    if (failure && failure != ESRCH)
        target_note(offcpu->target, CAPTURE_OFFCPU,
                    "blocked time is sampled, as context switches can't be traced (%s); that takes root, CAP_PERFMON "
                    "or `sysctl kernel.perf_event_paranoid=1`",
                    strerror(failure));
    offcpu->tally.start = offcpu->looked_at = loop_now();
    if (offcpu->switches)
        look(offcpu);
    loop_arm(offcpu->target->run->loop, &offcpu->timer, loop_now() + SHORTEST_PERIOD);
}

static void end_window(struct offcpu *offcpu, size_t next_snapshot) {
    catch_up(offcpu);
    tally_store(&offcpu->tally, offcpu->looked_at, next_snapshot);
    glance_forget(offcpu->glancer);
}

static void offcpu_snapshot(void *state, size_t snapshot) {
    struct offcpu *offcpu = state;
    if (offcpu->looked_at)
        end_window(offcpu, snapshot);
    else
        begin(offcpu);
}

static void offcpu_stop(void *state) {
    struct offcpu *offcpu = state;
    if (offcpu->looked_at && tally_is_open(&offcpu->tally))
        end_window(offcpu, offcpu->tally.snapshot);
    loop_disarm(offcpu->target->run->loop, &offcpu->timer);
    switches_free(TAKE(offcpu->switches));
}

static void offcpu_close(void *state) {
    struct offcpu *offcpu = state;
    loop_disarm(offcpu->target->run->loop, &offcpu->timer);
    switches_free(offcpu->switches);
    tally_free(&offcpu->tally);
    vec_free(&offcpu->threads);
    arena_free(offcpu->arena);
}

const struct source native_offcpu_source = {.describe = offcpu_describe,
                                            .open = offcpu_open,
                                            .snapshot = offcpu_snapshot,
                                            .stop = offcpu_stop,
                                            .close = offcpu_close};
