#include "sources/dotnet/dotnet.h"

#include <math.h>

#include "base/limits.h"
#include "base/units.h"
#include "run/detect.h"
#include "sources/dotnet/decoded.h"
#include "sources/dotnet/perf_map.h"
#include "sources/dotnet/session.h"
#include "sources/dotnet/tracks.h"
#include "sources/source.h"
#include "sources/system/system.h"

/* A native profile that waits for the next rundown. */
struct held {
    struct profile *profile;
    enum capture capture;
    size_t snapshot;
    const char *name;
};

struct dotnet {
    struct target *target;
    struct diagnostics diagnostics;
    struct nettrace *process;
    struct call greeting;
    struct timer patience;
    bool is_answering;
    struct perf_map map;
    struct session sessions[TRACK_COUNT];
    int64_t next_start[TRACK_COUNT];
    uint64_t traced; /* bytes, in the sessions that came before those */
    VEC(struct held) held;
};

static void dotnet_describe(const struct target *target, struct plan *plan) {
    if (!target->is_dotnet || !target->is_traced)
        return;
    struct track_plan track;
    for (enum track i = 0; i < TRACK_COUNT; i++) {
        if (!tracks_plan(target, i, &track))
            continue;
        AUTO_FREE char *file = xasprintf("<snapshot>/%s", track.file);
        plan->add(plan, track.action, file, track.when);
    }
    plan->add(plan, "decode those", "<snapshot>/*.prof, metrics.prom", "at the end");
    if (target_wants(target, CAPTURE_CPU))
        plan->add(plan, "have a perf map written in its /tmp", "-", "once, and removed at the end");
}

static void hold(void *context, enum capture capture, size_t snapshot, const char *name,
                 const struct profile *profile) {
    struct dotnet *dotnet = context;
    struct profile *copy = profile_new_like(profile);
    for (size_t i = 0; i < profile->samples.count; i++)
        profile_add_sample(copy, profile->samples.items[i].stack, profile->samples.items[i].labels,
                           profile_values(profile, i));
    vec_push(&dotnet->held,
             (struct held){copy, capture, snapshot, arena_copy(dotnet->target->run->arena, bytes_of(name))});
}

static void release_held(struct dotnet *dotnet) {
    struct target_namer namer = dotnet->target->namer;
    dotnet->target->namer = (struct target_namer){0};
    vec_each(held, &dotnet->held) {
        AUTO(profile) profile = held->profile;
        nettrace_name_native(dotnet->process, profile);
        target_store_profile(dotnet->target, held->capture, held->snapshot, held->name, profile);
    }
    vec_free(&dotnet->held);
    dotnet->target->namer = namer;
}

static void on_session_ended(void *context, enum session_outcome outcome) {
    struct dotnet *dotnet = context;
    if (outcome == SESSION_DESERTED && dotnet->is_answering) {
        dotnet->is_answering = false;
        target_fail(dotnet->target, CAPTURE_NONE, NULL, "process %d exited in mid-trace; what had arrived is kept",
                    (int)dotnet->target->pid);
    }
    if (dotnet->target->run->phase == RUN_COLLECTING)
        release_held(dotnet);
}

static void start_track(struct dotnet *dotnet, enum track track, size_t snapshot) {
    struct target *target = dotnet->target;
    struct session *session = &dotnet->sessions[track];
    int64_t due = schedule_due(&target->run->schedule, snapshot);
    struct track_plan plan;
    if (session_is_running(session) || due < dotnet->next_start[track] || !tracks_plan(target, track, &plan))
        return;
    dotnet->traced += session->size;
    if (dotnet->traced > LIMIT_DOTNET_RUN_BYTES) {
        dotnet->next_start[track] = INT64_MAX;
        target_fail(target, CAPTURE_TRACE, NULL, "the traces have reached %s, so no more are started",
                    units_size(LIMIT_DOTNET_RUN_BYTES).text);
        return;
    }
    dotnet->next_start[track] = due + plan.pace - plan.pace / 10;
    AUTO_BUFFER request = {0};
    tracks_request(target, track, &request);
    session_start(session, buffer_bytes(&request), target_snapshot_file(target, snapshot, plan.file), plan.length,
                  plan.enough);
}

static void dotnet_snapshot(void *state, size_t snapshot) {
    struct dotnet *dotnet = state;
    if (!dotnet->is_answering && !call_is_open(&dotnet->greeting))
        release_held(dotnet);
    if (dotnet->is_answering && snapshot + 1 < dotnet->target->run->schedule.count)
        for (enum track track = 0; track < TRACK_COUNT; track++)
            start_track(dotnet, track, snapshot);
}

/* A runtime that is too old for the question can still be traced. */
static void on_greeted(void *context, const struct error *err, struct bytes payload) {
    struct dotnet *dotnet = context;
    struct target *target = dotnet->target;
    struct run *run = target->run;
    loop_disarm(run->loop, &dotnet->patience);
    struct ipc_process process = ipc_parse_process(err ? (struct bytes){0} : payload);
    target->version = arena_copy(run->arena, bytes_of(process.version));
    target_enter(target);
    if (run->phase != RUN_COLLECTING)
        return;
    dotnet->is_answering = true;
    if (target->is_sampled)
        perf_map_write(&dotnet->map, run->loop, &dotnet->diagnostics, &process);
    dotnet_snapshot(dotnet, run->snapshots - 1);
}

static void on_patience_over(void *context) {
    struct dotnet *dotnet = context;
    target_warn(dotnet->target, "the .NET runtime has not answered yet; collecting what can be had meanwhile");
}

static struct error *greet(struct dotnet *dotnet) {
    struct run *run = dotnet->target->run;
    AUTO_BUFFER request = {0};
    ipc_request(&request, IPC_PROCESS_INFO, 0, 0);
    struct error *err = diagnostics_find(dotnet->target->pid, &dotnet->diagnostics);
    if (!err && !(err = call_start(&dotnet->greeting, run->loop, &dotnet->diagnostics, buffer_bytes(&request))))
        loop_arm(run->loop, &dotnet->patience, loop_now() + run_patience(run, DETECT_PATIENCE));
    return err;
}

static void *dotnet_open(struct target *target) {
    if (!target->is_dotnet || !(target->run->captures & (CAPTURE_PROFILES | CAPTURE_BIT(CAPTURE_METRICS))))
        return NULL;
    struct dotnet *dotnet = xmalloc(sizeof *dotnet);
    *dotnet = (struct dotnet){.target = target,
                              .process = nettrace_new(),
                              .greeting = {.answered = on_greeted, .context = dotnet},
                              .patience = {.fire = on_patience_over, .context = dotnet}};
    for (enum track track = 0; track < TRACK_COUNT; track++)
        dotnet->sessions[track] = (struct session){target, &dotnet->diagnostics, dotnet->process,
                                                   .ended = on_session_ended, .context = dotnet};
    double cores = system_usable_cores(target->pid);
    if (cores > 0 && cores < UINT16_MAX)
        nettrace_limit_processors(dotnet->process, (uint32_t)ceil(cores));
    target->namer = (struct target_namer){hold, dotnet};
    target_check(target, CAPTURE_NONE, NULL, greet(dotnet));
    return dotnet;
}

static void dotnet_stop(void *state) {
    struct dotnet *dotnet = state;
    for (enum track track = TRACK_COUNT; track--;)
        session_stop(&dotnet->sessions[track]);
}

static bool dotnet_busy(const void *state) {
    const struct dotnet *dotnet = state;
    for (enum track track = 0; track < TRACK_COUNT; track++)
        if (session_is_running(&dotnet->sessions[track]))
            return true;
    return perf_map_is_busy(&dotnet->map);
}

static void dotnet_close(void *state) {
    struct dotnet *dotnet = state;
    struct target *target = dotnet->target;
    if (call_is_open(&dotnet->greeting))
        target_fail(target, CAPTURE_NONE, NULL,
                    "the .NET runtime never answered on its diagnostics socket; it may be stopped, or in a debugger");
    call_close(&dotnet->greeting);
    loop_disarm(target->run->loop, &dotnet->patience);
    for (enum track track = 0; track < TRACK_COUNT; track++)
        session_abandon(&dotnet->sessions[track]);
    perf_map_remove(&dotnet->map);
    diagnostics_release(&dotnet->diagnostics);
    target->namer = (struct target_namer){0};
    release_held(dotnet);
    decoded_store(target, dotnet->process);
    nettrace_free(dotnet->process);
    free(dotnet);
}

void dotnet_recognise(struct target *target) {
    target->is_dotnet = target_is_native(target) && system_is_dotnet(target->pid);
    if (!target->is_dotnet)
        return;
    struct diagnostics diagnostics;
    AUTO(error) err = diagnostics_find(target->pid, &diagnostics);
    target->is_traced = !err;
    diagnostics_release(&diagnostics);
}

const struct source dotnet_source = {.describe = dotnet_describe,
                                     .open = dotnet_open,
                                     .snapshot = dotnet_snapshot,
                                     .stop = dotnet_stop,
                                     .busy = dotnet_busy,
                                     .close = dotnet_close};
