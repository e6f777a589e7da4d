#include "sources/source.h"

#include "sources/native/native.h"

extern const struct source cpu_profile_source, service_documents_source, system_snapshot_source, log_stream_source,
    execution_trace_source;
extern const struct source contention_profiles_source, goroutine_count_source, goroutine_profiles_source,
    heap_profile_source;
extern const struct source pod_log_source;
extern const struct source included_files_source, journal_source, kernel_log_source, launch_source, tail_source;
extern const struct source native_cpu_source, native_io_source, native_offcpu_source, native_threads_source;
extern const struct source dotnet_source, heap_preload_source, heap_uprobes_source;
extern const struct source jvm_source, process_events_source, pod_state_source;

/* clang-format off */
static const struct source *const sources[] = {
    &launch_source, /* first, as it makes the process that the others watch */
    &cpu_profile_source,
    &goroutine_count_source, /* before the two that wait for the count */
    &goroutine_profiles_source,
    &execution_trace_source,
    &heap_profile_source,
    &contention_profiles_source,
    &service_documents_source,
    &log_stream_source,
    &pod_log_source,
    &pod_state_source,
    &process_events_source,
    &system_snapshot_source,
    &tail_source,
    &journal_source,
    &kernel_log_source, /* after the logs, which may find that the service is down */
    &included_files_source,
#ifdef CPROF_NATIVE
    &native_cpu_source,
    &native_threads_source,
    &native_offcpu_source,
    &native_io_source,
    &heap_preload_source,
    &heap_uprobes_source,
#endif
#ifdef CPROF_DOTNET
    &dotnet_source, /* after the native ones, whose profiles it names */
#endif
    &jvm_source, /* after the CPU sampler, for which it has a perf map written */
};
/* clang-format on */

void source_describe_all(const struct target *target, struct dry_run_plan *plan) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        sources[i]->describe(target, plan);
}

void source_open_all(struct target *target) {
    bool waits = target->run->phase == RUN_WAITING;
    target->source_states.count = 0;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        vec_push(&target->source_states, waits && !sources[i]->runs_while_waiting ? NULL : sources[i]->open(target));
}

void source_snapshot_all(struct target *target, size_t snapshot) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (target->source_states.items[i] && sources[i]->snapshot)
            sources[i]->snapshot(target->source_states.items[i], snapshot);
}

void source_stop_all(struct target *target) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (target->source_states.items[i] && sources[i]->stop)
            sources[i]->stop(target->source_states.items[i]);
}

bool source_any_busy(const struct target *target) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (target->source_states.items[i] && sources[i]->busy && sources[i]->busy(target->source_states.items[i]))
            return true;
    return false;
}

void source_close_all(struct target *target) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (target->source_states.items[i])
            sources[i]->close(TAKE(target->source_states.items[i]));
}

void source_forget_all(struct run *run) {
#ifdef CPROF_NATIVE
    native_reset(run->native);
#else
    (void)run;
#endif
}
