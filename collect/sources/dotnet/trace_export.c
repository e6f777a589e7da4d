#include "sources/dotnet/trace_export.h"

static const struct {
    enum profile_kind kind;
    enum capture capture;
    const char *stem;
} files[] = {
    {PROFILE_CPU, CAPTURE_CPU, "profile"},      {PROFILE_WALL, CAPTURE_THREAD, "wall"},
    {PROFILE_THREAD, CAPTURE_THREAD, "thread"}, {PROFILE_BLOCK, CAPTURE_BLOCK, "block"},
    {PROFILE_ALLOCS, CAPTURE_HEAP, "allocs"},   {PROFILE_EXCEPTION, CAPTURE_EXCEPTION, "exception"},
};

/* Each goes into the folder of the interval in which it starts. */
static void store_profiles(struct target *target, const struct evidence *evidence, size_t row) {
    const struct schedule *schedule = &target->context->schedule;
    size_t last = SIZE_MAX;
    size_t count = 0; /* of profiles in the snapshot `last` */
    vec_each(profile, &evidence->profiles) {
        if ((*profile)->kind != files[row].kind)
            continue;
        int64_t date = MIN(MAX((*profile)->time, schedule->start_date), run_context_date(target->context));
        size_t snapshot = schedule_latest(schedule, schedule->start + (date - schedule->start_date));
        if (snapshot != last)
            count = 0;
        count++;
        last = snapshot;
        AUTO_FREE char *name =
            count > 1 ? xasprintf("%s-%zu.prof", files[row].stem, count) : xasprintf("%s.prof", files[row].stem);
        target_write_profile(target, files[row].capture, snapshot, name, *profile);
    }
}

static void store_series(struct target *target, const struct pool *pool, const struct series_set *set) {
    struct spool_file *file = target_create_file(target, "metrics.prom", "metrics", SPOOL_WHOLE);
    spool_label(file)->start = target->context->schedule.start_date;
    vec_each(series, &set->all) {
        AUTO_BUFFER text = {0};
        if (series == set->all.items || series[-1].name != series->name)
            buffer_printf(&text, "# TYPE %s %s\n", pool_string(pool, series->name),
                          series->type == SERIES_COUNTER ? "counter" : "gauge");
        vec_each(point, &series->points) {
            series_add_name(&text, pool, series);
            buffer_printf(&text, " %.15g %lld\n", point->value, (long long)(point->time / MILLISECOND));
        }
        spool_write(file, buffer_bytes(&text));
    }
    target_check(target, CAPTURE_METRICS, "metrics.prom", spool_keep(file));
}

void trace_export_store(struct target *target, struct nettrace *process, bool is_sampled) {
    AUTO(pool) pool = pool_new();
    struct evidence evidence = {0};
    AUTO(error) warning = nettrace_publish(process, &(struct sink){.pool = pool, .file = "", .evidence = &evidence});
    if (warning)
        target_note(target, CAPTURE_TRACE, "%s", error_message(warning));
    evidence_finish(&evidence);
    size_t failures = target_failure_count(target);
    for (size_t row = 0; row < COUNT_OF(files); row++)
        if (target_wants(target, files[row].capture) && !(files[row].kind == PROFILE_CPU && is_sampled))
            store_profiles(target, &evidence, row);
    if (evidence.series.all.count && target_wants(target, CAPTURE_METRICS))
        store_series(target, pool, &evidence.series);
    if (target_failure_count(target) == failures)
        target_mark_traces_decoded(target);
    evidence_free(&evidence);
}
