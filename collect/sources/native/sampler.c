#include "sources/native/sampler.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "sources/native/family.h"
#include "sources/native/pid_filter.h"

/* Twice what perf copies. The kernel reserves it in the ring, but copies only as much as there is. */
enum { STACK_BYTES = 16 << 10 };

/* In seconds of the target's CPU time, and as a share of it. A timer that is off still costs a quarter as much. */
#define COST_OF_A_SWITCH 3e-6
#define MOST_COST 0.02

/* No round number, so that the turns keep in step neither with the target's timers nor with the snapshots. */
#define LONGEST_CYCLE (777 * MILLISECOND)
#define CYCLES_IN_AN_INTERVAL 6.18
#define SHORTEST_INTERVAL_FOR_TURNS (2 * SECOND)

enum { MOST_PARTS = 8, HARMLESS_PARTS = 4, LEAST_SWITCHES_FOR_TURNS = 10000 };

/* The first looks come sooner, as the start of a capture disturbs what they see. */
enum { EARLY_LOOKS = 3, CYCLES_BETWEEN_LOOKS = 8 };

enum way { BY_THREAD, BY_CPU, IN_TURNS };

struct sampler {
    struct target *target;
    sampler_take *take;
    void *context;
    struct perf_event_attr event;
    struct recorder *recorder;
    uint64_t lost, lost_told; /* in the recorders before this one; in all, up to the last drain */
    enum way way;
    unsigned ways_noted;
    struct timer timer;
    struct family last;
    int64_t cycle, parts; /* sampling is on for one of a cycle's parts, the last */
    size_t cycles;
    bool off;
};

static void take_record(void *context, size_t event, const struct perf_record *record) {
    (void)event;
    struct sampler *sampler = context;
    if (record->type == PERF_RECORD_THROTTLE)
        target_warn(sampler->target, "cpu: the kernel holds samples back, so times are too low; lower --frequency, or "
                                     "raise the sysctl kernel.perf_event_max_sample_rate");
    if (record->type == PERF_RECORD_SAMPLE)
        sampler->take(sampler->context, record, perf_tasks_sample(recorder_tasks(sampler->recorder), record),
                      sampler->parts * (int64_t)sampler->event.sample_period);
}

/* A thread's timer may be on for one in that many parts of the time. */
static int64_t affordable_parts(const struct family *before, const struct family *now, double least_switches) {
    if (family_switch_rate(before, now) < least_switches)
        return 1;
    double cost = (now->switches - before->switches) * COST_OF_A_SWITCH /
                  fmax(now->running_s - before->running_s, COST_OF_A_SWITCH);
    return (int64_t)fmin(ceil(cost / MOST_COST), MOST_PARTS);
}

static bool may_take_turns(const struct target *target) {
    return target->run->options->frequency <= USUAL_FREQUENCY &&
           target->run->schedule.interval >= SHORTEST_INTERVAL_FOR_TURNS;
}

/* The one that there was stays if `next` can't be started. */
static bool change_recorder(struct sampler *sampler, struct recorder *next) {
    if (recorder_add(next, sampler->event) != 0) {
        recorder_free(next);
        return false;
    }
    recorder_enable(sampler->recorder, 0, false);
    recorder_drain(sampler->recorder);
    sampler->lost += recorder_lost(sampler->recorder);
    recorder_free(sampler->recorder);
    sampler->recorder = next;
    sampler->off = false;
    return true;
}

static bool change_to_cpus(struct sampler *sampler, const struct family *family) {
    int filter = pid_filter_load(family->pids.items, family->pids.count);
    if (filter < 0)
        return false;
    bool changed = change_recorder(sampler, recorder_new_by_cpu(sampler->target, filter, take_record, sampler));
    close(filter);
    return changed;
}

static void note_way(struct sampler *sampler, double rate) {
    if (sampler->way == BY_THREAD || sampler->ways_noted & 1U << sampler->way)
        return;
    sampler->ways_noted |= 1U << sampler->way;
    if (sampler->way == BY_CPU)
        target_note(sampler->target, CAPTURE_CPU,
                    "it switches threads %.0f times a second, so it is sampled by a timer on each CPU, which can "
                    "miss the first second of a child process",
                    rate);
    else
        target_note(sampler->target, CAPTURE_CPU,
                    "it switches threads %.0f times a second, so it is sampled a part of the time, and the samples "
                    "are scaled up; a --frequency above %d samples throughout",
                    rate, USUAL_FREQUENCY);
}

static void remember(struct sampler *sampler, struct family family) {
    family_free(&sampler->last);
    sampler->last = family;
}

static void choose_way(struct sampler *sampler) {
    struct family now = family_look(sampler->target, true);
    int64_t parts = affordable_parts(&sampler->last, &now, LEAST_SWITCHES_FOR_TURNS);
    bool is_costly = affordable_parts(&sampler->last, &now, FAMILY_MANY_SWITCHES) > 1;
    if (is_costly && family_is_settled(&sampler->last, &now) && change_to_cpus(sampler, &now))
        sampler->way = BY_CPU;
    else
        sampler->way = parts > 1 && may_take_turns(sampler->target) ? IN_TURNS : BY_THREAD;
    sampler->parts = sampler->way == IN_TURNS ? parts : 1;
    note_way(sampler, family_switch_rate(&sampler->last, &now));
    remember(sampler, now);
}

/* A CPU's timer tells of no children and no mappings, as it would tell of every process's. And its filter must not
 * outlast a process, whose pid may be given to another. */
static void keep_up_with_family(struct sampler *sampler) {
    struct family now = family_look(sampler->target, false);
    if (now.code_kib != sampler->last.code_kib)
        perf_tasks_forget(recorder_tasks(sampler->recorder));
    if (family_is_settled(&sampler->last, &now)) {
        sampler->last.code_kib = now.code_kib;
    } else if (change_recorder(sampler, recorder_new(sampler->target, take_record, sampler))) {
        remember(sampler, family_look(sampler->target, true));
        sampler->way = BY_THREAD;
        sampler->cycles = 0;
    } else if (change_to_cpus(sampler, &now)) {
        remember(sampler, now);
        return;
    }
    family_free(&now);
}

static void turn(struct sampler *sampler, bool on) {
    if (sampler->off == on)
        recorder_enable(sampler->recorder, 0, on);
    sampler->off = !on;
}

static void end_cycle(struct sampler *sampler) {
    turn(sampler, sampler->way != IN_TURNS);
    recorder_drain(sampler->recorder);
    if (sampler->way == BY_CPU)
        keep_up_with_family(sampler);
    else if (++sampler->cycles <= EARLY_LOOKS || sampler->cycles % CYCLES_BETWEEN_LOOKS == 0)
        choose_way(sampler);
    turn(sampler, sampler->way != IN_TURNS);
}

static void on_due(void *context) {
    struct sampler *sampler = context;
    if (sampler->off)
        turn(sampler, true);
    else
        end_cycle(sampler);
    int64_t part = sampler->cycle / sampler->parts;
    loop_arm(sampler->target->run->loop, &sampler->timer, loop_now() + (sampler->off ? sampler->cycle - part : part));
}

static int start(struct sampler *sampler) {
    int number = recorder_add(sampler->recorder, sampler->event);
    if (number != EACCES && number != EPERM)
        return number;
    sampler->event.exclude_kernel = 1;
    if ((number = recorder_add(sampler->recorder, sampler->event)))
        return number;
    static const char user_only[] = "time in the kernel is left out; it takes root, CAP_PERFMON, or the sysctl "
                                    "kernel.perf_event_paranoid at 1";
    target_note(sampler->target, CAPTURE_CPU, "%s", user_only);
    target_warn(sampler->target, "cpu: %s", user_only);
    return 0;
}

int sampler_open(struct target *target, sampler_take *take, void *context, struct sampler **opened) {
    int64_t interval = MAX(target->run->schedule.interval, SHORTEST_INTERVAL_FOR_TURNS);
    struct sampler *sampler = xmalloc(sizeof *sampler);
    *sampler = (struct sampler){.target = target,
                                .take = take,
                                .context = context,
                                .event = {.type = PERF_TYPE_SOFTWARE,
                                          .config = PERF_COUNT_SW_CPU_CLOCK,
                                          .sample_period = (uint64_t)(SECOND / target->run->options->frequency),
                                          .exclude_idle = 1},
                                .recorder = recorder_new(target, take_record, sampler),
                                .timer = {.fire = on_due, .context = sampler},
                                .cycle = MIN(LONGEST_CYCLE, (int64_t)((double)interval / CYCLES_IN_AN_INTERVAL)),
                                .parts = 1};
    recorder_want_stacks(&sampler->event, STACK_BYTES);
    int number = start(sampler);
    if (number) {
        sampler_free(sampler);
        return number;
    }
    if (recorder_missed(sampler->recorder))
        target_fail(target, CAPTURE_CPU, NULL,
                    "%zu threads are not sampled; that takes root if they are another user's, or else a higher "
                    "`ulimit -Hn`",
                    recorder_missed(sampler->recorder));
    if (!target->all_processes) {
        sampler->last = family_look(target, true);
        loop_arm(target->run->loop, &sampler->timer, loop_now() + sampler->cycle);
    }
    *opened = sampler;
    return 0;
}

void sampler_free(struct sampler *sampler) {
    if (!sampler)
        return;
    loop_disarm(sampler->target->run->loop, &sampler->timer);
    recorder_free(sampler->recorder);
    family_free(&sampler->last);
    free(sampler);
}

uint64_t sampler_drain(struct sampler *sampler) {
    recorder_drain(sampler->recorder);
    uint64_t before = sampler->lost_told;
    sampler->lost_told = sampler->lost + recorder_lost(sampler->recorder);
    return sampler->lost_told - before;
}

void sampler_stop(struct sampler *sampler) {
    loop_disarm(sampler->target->run->loop, &sampler->timer);
    turn(sampler, false);
}

bool sampler_would_harm(struct target *target) {
    enum { MOMENT_US = 200000 };
    if (!may_take_turns(target))
        return false;
    int filter = pid_filter_load(&target->pid, 1);
    if (filter >= 0) {
        close(filter);
        return false;
    }
    struct family before = family_look(target, true);
    usleep(MOMENT_US);
    struct family now = family_look(target, true);
    bool harms = affordable_parts(&before, &now, LEAST_SWITCHES_FOR_TURNS) > HARMLESS_PARTS;
    family_free(&before);
    family_free(&now);
    return harms;
}
