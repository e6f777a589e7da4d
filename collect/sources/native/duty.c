#include "sources/native/duty.h"

#include <math.h>

#include "sources/system/procfs.h"

/* In seconds of the target's CPU time, and as a share of it. */
#define COST_OF_A_SWITCH 3e-6
#define MOST_COST 0.02

/* No round number, so that the turns keep in step neither with the target's timers nor with the snapshots. */
#define LONGEST_CYCLE (777 * MILLISECOND)
#define CYCLES_IN_AN_INTERVAL 6.18
#define SHORTEST_INTERVAL (2 * SECOND)

enum { MOST_PARTS = 8, LEAST_SWITCHES_A_SECOND = 10000, CYCLES_BETWEEN_LOOKS = 8, USUAL_FREQUENCY = 97 };

struct reading {
    int64_t time;
    double running, switches;
};

struct duty {
    struct target *target;
    struct recorder *recorder;
    struct timer timer;
    struct reading last;
    int64_t cycle, parts; /* sampling is on for one of a cycle's parts, the last */
    size_t cycles;
    bool off, noted;
};

static struct reading read_scheduler(const struct target *target) {
    struct reading reading = {.time = loop_now()};
    AUTO_FREE native_threads threads = {0};
    native_list_threads(target, &threads);
    vec_each(thread, &threads) {
        AUTO(arena) scratch = arena_new();
        struct bytes text = procfs_read(scratch, "/proc/%d/task/%d/schedstat", thread->pid, thread->tid);
        reading.running += fmax(0, procfs_word(text, 0) / SECOND);
        reading.switches += fmax(0, procfs_word(text, 2));
    }
    return reading;
}

static void choose_parts(struct duty *duty) {
    struct reading now = read_scheduler(duty->target);
    double switches = now.switches - duty->last.switches;
    double rate = switches / timestamp_seconds(now.time - duty->last.time);
    double cost = switches * COST_OF_A_SWITCH / fmax(now.running - duty->last.running, COST_OF_A_SWITCH);
    duty->parts = rate >= LEAST_SWITCHES_A_SECOND ? (int64_t)fmin(ceil(cost / MOST_COST), MOST_PARTS) : 1;
    duty->last = now;
    if (duty->parts > 1 && !duty->noted)
        target_note(duty->target, CAPTURE_CPU,
                    "it switches threads %.0f times a second, so it is sampled a part of the time, and the samples "
                    "are scaled up; a --frequency above %d samples throughout",
                    rate, USUAL_FREQUENCY);
    duty->noted |= duty->parts > 1;
}

static void on_due(void *context) {
    struct duty *duty = context;
    int64_t wait = duty->cycle / duty->parts;
    if (duty->off) {
        recorder_enable(duty->recorder, 0, true);
        duty->off = false;
    } else {
        bool looks = duty->cycles++ % CYCLES_BETWEEN_LOOKS == 0;
        bool was_thinned = duty->parts > 1;
        if (was_thinned)
            recorder_enable(duty->recorder, 0, false);
        recorder_drain(duty->recorder);
        if (looks)
            choose_parts(duty);
        duty->off = duty->parts > 1;
        if (duty->off != was_thinned)
            recorder_enable(duty->recorder, 0, !duty->off);
        wait = duty->off ? duty->cycle - duty->cycle / duty->parts : duty->cycle;
    }
    loop_arm(duty->target->run->loop, &duty->timer, loop_now() + wait);
}

struct duty *duty_new(struct target *target, struct recorder *recorder) {
    int64_t interval = target->run->schedule.interval;
    if (target->all_processes || target->run->options->frequency > USUAL_FREQUENCY || interval < SHORTEST_INTERVAL)
        return NULL;
    struct duty *duty = xmalloc(sizeof *duty);
    *duty = (struct duty){.target = target,
                          .recorder = recorder,
                          .timer = {.fire = on_due, .context = duty},
                          .last = read_scheduler(target),
                          .cycle = MIN(LONGEST_CYCLE, (int64_t)((double)interval / CYCLES_IN_AN_INTERVAL)),
                          .parts = 1};
    loop_arm(target->run->loop, &duty->timer, loop_now() + duty->cycle);
    return duty;
}

void duty_free(struct duty *duty) {
    if (duty)
        loop_disarm(duty->target->run->loop, &duty->timer);
    free(duty);
}

int64_t duty_weight(const struct duty *duty) {
    return duty ? duty->parts : 1;
}
