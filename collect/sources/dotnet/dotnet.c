#include "sources/dotnet/dotnet.h"

#include <math.h>

#include "base/fixed_limits.h"
#include "base/units.h"
#include "connect/detect.h"
#include "sources/dotnet/dotnet_perf_map.h"
#include "sources/dotnet/eventpipe_session.h"
#include "sources/dotnet/trace_export.h"
#include "sources/dotnet/trace_plan.h"
#include "sources/source.h"
#include "system/system.h"

/* A native profile that waits to be symbolized by the next rundown, in which the runtime lists its compiled methods. */
struct deferred_profile {
    struct profile *profile;
    enum capture capture;
    size_t snapshot;
    const char *name;
};

struct dotnet {
    struct target *target;
    struct diagnostics_socket diagnostics;
    struct nettrace *process;
    struct ipc_call info_call;
    struct timer info_timer;
    bool is_answering;
    bool is_sampled; /* the kernel samples the process's stacks */
    struct dotnet_perf_map map;
    struct eventpipe_session sessions[DOTNET_TRACE_COUNT];
    int64_t next_start[DOTNET_TRACE_COUNT];
    uint64_t finished_bytes; /* the size of all earlier sessions */
    VEC(struct deferred_profile) deferred;
};

static void dotnet_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!target->runtime.is_dotnet || !target->runtime.can_attach)
        return;
    struct trace_plan trace;
    for (enum dotnet_trace i = 0; i < DOTNET_TRACE_COUNT; i++) {
        if (!trace_plan_make(target, false, i, &trace))
            continue;
        AUTO_FREE char *file = xasprintf("<snapshot>/%s", trace.file);
        plan->add(plan, trace.action, file, trace.when);
    }
    plan->add(plan, "decode those", "<snapshot>/*.prof, metrics.prom", "at the end");
    if (target_wants(target, CAPTURE_CPU))
        plan->add(plan, "have a perf map written in its /tmp", "-", "once, and removed at the end");
}

static void defer_profile(void *context, enum capture capture, size_t snapshot, const char *name,
                          const struct profile *profile) {
    struct dotnet *dotnet = context;
    struct profile *copy = profile_new_like(profile);
    for (size_t i = 0; i < profile->samples.count; i++)
        profile_add_sample(copy, profile->samples.items[i].stack, profile->samples.items[i].labels,
                           profile_values(profile, i));
    vec_push(&dotnet->deferred, (struct deferred_profile){copy, capture, snapshot,
                                                          arena_copy(dotnet->target->context->arena, bytes_of(name))});
}

static void store_deferred(struct dotnet *dotnet) {
    vec_each(deferred, &dotnet->deferred) {
        AUTO(profile) profile = deferred->profile;
        nettrace_symbolize_native(dotnet->process, profile);
        target_write_profile(dotnet->target, deferred->capture, deferred->snapshot, deferred->name, profile);
    }
    vec_free(&dotnet->deferred);
}

static void on_session_ended(void *context, enum eventpipe_outcome outcome) {
    struct dotnet *dotnet = context;
    if (outcome == EVENTPIPE_PROCESS_EXITED && dotnet->is_answering) {
        dotnet->is_answering = false;
        target_fail(dotnet->target, CAPTURE_NONE, NULL, "process %d exited in mid-trace; what had arrived is kept",
                    (int)dotnet->target->pid);
    }
    if (dotnet->target->context->phase == RUN_COLLECTING)
        store_deferred(dotnet);
}

static void start_trace(struct dotnet *dotnet, enum dotnet_trace trace, size_t snapshot) {
    struct target *target = dotnet->target;
    struct eventpipe_session *session = &dotnet->sessions[trace];
    int64_t due = schedule_due(&target->context->schedule, snapshot);
    struct trace_plan plan;
    if (eventpipe_session_is_running(session) || due < dotnet->next_start[trace] ||
        !trace_plan_make(target, dotnet->is_sampled, trace, &plan))
        return;
    dotnet->finished_bytes += session->size;
    if (dotnet->finished_bytes > MAX_DOTNET_RUN_BYTES) {
        dotnet->next_start[trace] = INT64_MAX;
        target_fail(target, CAPTURE_TRACE, NULL, "the traces have reached %s, so no more are started",
                    units_size(MAX_DOTNET_RUN_BYTES).text);
        return;
    }
    dotnet->next_start[trace] = due + plan.min_period - plan.min_period / 10;
    AUTO_BUFFER request = {0};
    trace_plan_request(target, trace, &request);
    eventpipe_session_start(session, buffer_bytes(&request), target_snapshot_file(target, snapshot, plan.file),
                            plan.duration, plan.max_bytes);
}

static void dotnet_snapshot(void *state, size_t snapshot) {
    struct dotnet *dotnet = state;
    if (!dotnet->is_answering && !ipc_call_is_open(&dotnet->info_call))
        store_deferred(dotnet);
    if (dotnet->is_answering && snapshot + 1 < dotnet->target->context->schedule.count)
        for (enum dotnet_trace trace = 0; trace < DOTNET_TRACE_COUNT; trace++)
            start_trace(dotnet, trace, snapshot);
}

/* A runtime that is too old for this command can still be traced. */
static void on_process_info(void *context, const struct error *err, struct bytes payload) {
    struct dotnet *dotnet = context;
    struct target *target = dotnet->target;
    const struct run_context *ctx = target->context;
    loop_disarm(ctx->loop, &dotnet->info_timer);
    struct ipc_process process = ipc_parse_process(err ? (struct bytes){0} : payload);
    target->version = arena_copy(ctx->arena, bytes_of(process.version));
    target_update_manifest(target);
    if (ctx->phase != RUN_COLLECTING)
        return;
    dotnet->is_answering = true;
    if (dotnet->is_sampled)
        dotnet_perf_map_write(&dotnet->map, ctx->loop, &dotnet->diagnostics, &process);
    dotnet_snapshot(dotnet, ctx->snapshot_count - 1);
}

static void on_info_timeout(void *context) {
    struct dotnet *dotnet = context;
    target_warn(dotnet->target, "the .NET runtime has not answered yet; collecting what can be had meanwhile");
}

static struct error *request_process_info(struct dotnet *dotnet) {
    const struct run_context *ctx = dotnet->target->context;
    AUTO_BUFFER request = {0};
    ipc_request(&request, IPC_PROCESS_INFO, 0, 0);
    struct error *err = diagnostics_socket_find(dotnet->target->pid, &dotnet->diagnostics);
    if (err)
        return err;
    err = ipc_call_start(&dotnet->info_call, ctx->loop, &dotnet->diagnostics, buffer_bytes(&request));
    if (!err)
        loop_arm(ctx->loop, &dotnet->info_timer, loop_now() + run_context_timeout(ctx, DETECT_TIMEOUT));
    return err;
}

static void *dotnet_open(struct target *target) {
    if (!target->runtime.is_dotnet || !(target->context->captures & (CAPTURE_PROFILES | CAPTURE_BIT(CAPTURE_METRICS))))
        return NULL;
    struct dotnet *dotnet = xmalloc(sizeof *dotnet);
    *dotnet = (struct dotnet){.target = target,
                              .process = nettrace_new(),
                              .info_call = {.on_reply = on_process_info, .context = dotnet},
                              .info_timer = {.fire = on_info_timeout, .context = dotnet}};
    for (enum dotnet_trace trace = 0; trace < DOTNET_TRACE_COUNT; trace++)
        dotnet->sessions[trace] = (struct eventpipe_session){target, &dotnet->diagnostics, dotnet->process,
                                                             .on_end = on_session_ended, .context = dotnet};
    double cores = system_usable_cores(target->pid);
    if (cores > 0 && cores < UINT16_MAX)
        nettrace_limit_processors(dotnet->process, (uint32_t)ceil(cores));
    target_check(target, CAPTURE_NONE, NULL, request_process_info(dotnet));
    return dotnet;
}

static void dotnet_start(void *state, bool is_sampled) {
    struct dotnet *dotnet = state;
    dotnet->is_sampled = is_sampled;
}

static void dotnet_stop(void *state) {
    struct dotnet *dotnet = state;
    for (int trace = DOTNET_TRACE_COUNT - 1; trace >= 0; trace--)
        eventpipe_session_stop(&dotnet->sessions[trace]);
}

static bool dotnet_busy(const void *state) {
    const struct dotnet *dotnet = state;
    for (enum dotnet_trace trace = 0; trace < DOTNET_TRACE_COUNT; trace++)
        if (eventpipe_session_is_running(&dotnet->sessions[trace]))
            return true;
    return dotnet_perf_map_is_busy(&dotnet->map);
}

static void dotnet_close(void *state) {
    struct dotnet *dotnet = state;
    struct target *target = dotnet->target;
    if (ipc_call_is_open(&dotnet->info_call))
        target_fail(target, CAPTURE_NONE, NULL,
                    "the .NET runtime never answered on its diagnostics socket; it may be stopped, or in a debugger");
    ipc_call_close(&dotnet->info_call);
    loop_disarm(target->context->loop, &dotnet->info_timer);
    for (enum dotnet_trace trace = 0; trace < DOTNET_TRACE_COUNT; trace++)
        eventpipe_session_abandon(&dotnet->sessions[trace]);
    dotnet_perf_map_remove(&dotnet->map);
    diagnostics_socket_release(&dotnet->diagnostics);
    store_deferred(dotnet);
    trace_export_store(target, dotnet->process, dotnet->is_sampled);
    nettrace_free(dotnet->process);
    free(dotnet);
}

bool dotnet_can_attach(pid_t pid) {
    struct diagnostics_socket diagnostics;
    AUTO(error) err = diagnostics_socket_find(pid, &diagnostics);
    diagnostics_socket_release(&diagnostics);
    return !err;
}

const struct source dotnet_source = {.describe = dotnet_describe,
                                     .open = dotnet_open,
                                     .start = dotnet_start,
                                     .snapshot = dotnet_snapshot,
                                     .stop = dotnet_stop,
                                     .busy = dotnet_busy,
                                     .close = dotnet_close,
                                     .defer_profile = defer_profile};
