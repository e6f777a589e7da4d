#include "run/source_table.h"

extern const struct source launch_source, process_events_source, system_snapshot_source;
extern const struct source contention_profiles_source, cpu_profile_source, execution_trace_source;
extern const struct source goroutine_count_source, goroutine_profiles_source, heap_profile_source;
extern const struct source log_stream_source, pod_log_source, pod_state_source, service_documents_source;
extern const struct source included_files_source, local_logs_source;
extern const struct source native_cpu_source, native_io_source, native_offcpu_source, native_threads_source;
extern const struct source heap_preload_source, heap_uprobes_source;
extern const struct source dotnet_source, jvm_source;

/* Each hook is called in this order, which is also the order of the requests and of the lines of --dry-run. */
/* clang-format off */
static const struct source *const sources[] = {
    &launch_source, /* first, as it creates the process that the others observe */
    &cpu_profile_source,
    &goroutine_count_source, /* before the next two, whose cost is predicted from the count */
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
    &local_logs_source,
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
    &dotnet_source, /* closes after the native ones, so it can name the functions in their last profiles */
#endif
    &jvm_source,
};
/* clang-format on */

struct source_set {
    struct target *target;
    void *states[COUNT_OF(sources)]; /* NULL for a source that is not open */
};

void source_table_describe(const struct target *target, struct dry_run_plan *plan) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        sources[i]->describe(target, plan);
}

static bool any_is_sampling(const struct source_set *set) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (set->states[i] && sources[i]->is_sampling && sources[i]->is_sampling(set->states[i]))
            return true;
    return false;
}

struct source_set *source_table_open(struct target *target) {
    struct source_set *set = xcalloc(1, sizeof *set);
    set->target = target;
    bool is_waiting = target->context->phase == RUN_WAITING;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (is_waiting && !sources[i]->runs_while_waiting)
            continue;
        set->states[i] = sources[i]->open(target);
        if (set->states[i] && sources[i]->defer_profile)
            target_set_profile_handler(target, sources[i]->defer_profile, set->states[i]);
    }
    bool is_sampled = any_is_sampling(set);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (set->states[i] && sources[i]->start)
            sources[i]->start(set->states[i], is_sampled);
    return set;
}

void source_table_snapshot(struct source_set *set, size_t snapshot) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (set->states[i] && sources[i]->snapshot)
            sources[i]->snapshot(set->states[i], snapshot);
}

void source_table_stop(struct source_set *set) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (set->states[i] && sources[i]->stop)
            sources[i]->stop(set->states[i]);
}

bool source_table_is_busy(const struct source_set *set) {
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (set->states[i] && sources[i]->busy && sources[i]->busy(set->states[i]))
            return true;
    return false;
}

void source_table_close(struct source_set *set) {
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        if (!set->states[i])
            continue;
        if (sources[i]->defer_profile)
            target_set_profile_handler(set->target, NULL, NULL);
        sources[i]->close(set->states[i]);
    }
    free(set);
}
