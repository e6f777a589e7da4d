/* Who the target is, and whether it stayed the same process. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/metrics.h"
#include "facts/tables/tables.h"

struct target_row {
    const char *name, *service, *version, *restart_time;
    bool local, restarted, native, dotnet, java, node;
};

static int64_t time_of_change(struct metric_reading reading, bool falls_only, double tolerance) {
    for (size_t i = reading.values.count; i-- > 1;) {
        double step = reading.values.items[i] - reading.values.items[i - 1];
        if ((falls_only ? -step : fabs(step)) > tolerance && fabs(reading.times[i]) < timestamp_seconds(INT64_MAX / 2))
            return (int64_t)((reading.times[i - 1] + reading.times[i]) / 2 * SECOND);
    }
    return 0;
}

/* What a process has allocated in all can only rise. */
static int64_t time_of_fall_in_allocations(const struct facts *facts) {
    AUTO_FREE profile_list heaps = evidence_profiles(facts->evidence, PROFILE_HEAP);
    int64_t later_total = INT64_MAX;
    int64_t later_time = 0;
    size_t type = 0;
    for (size_t i = heaps.count; i-- > 0;) {
        if (heaps.items[i]->span != PROFILE_SNAPSHOT || !profile_find_type(heaps.items[i], "alloc_space", &type))
            continue;
        int64_t total = profile_total(heaps.items[i], type);
        if (total > later_total)
            return heaps.items[i]->time / 2 + later_time / 2;
        later_total = total;
        later_time = heaps.items[i]->time;
    }
    return 0;
}

int64_t restart_find_time(struct facts *facts) {
    enum { CLOCK_JITTER_SECONDS = 1 }; /* a start time is worked out from the time of boot, which wobbles */
    int64_t time = time_of_change(metrics_read_name(facts, "process_start"), false, CLOCK_JITTER_SECONDS);
    time = time ? time : time_of_change(metrics_read_name(facts, "cpu_seconds"), true, 0);
    return time ? time : time_of_fall_in_allocations(facts);
}

/* What the profiles show of the language. */
struct runtime_signs {
    bool has_threads;
    bool dotnet, java;     /* a stack starts in that runtime's threads */
    bool node;             /* or in JavaScript */
    ptrdiff_t native_lead; /* how many more stacks start in native code than in other code */
};

static void count_stack(struct facts *facts, stack_id id, struct runtime_signs *languages) {
    struct stack stack = pool_stack(facts->pool, id);
    if (stack.depth == 0)
        return;
    const struct app_stack *app = frames_app_stack(facts->frames, id);
    const struct function_info *root = frames_function(facts->frames, app->root);
    bool is_script = root->language == LANGUAGE_PYTHON || root->language == LANGUAGE_NODE;
    if (app->root)
        languages->native_lead += root->language == LANGUAGE_NATIVE || is_script ? 1 : -1;
    else if (frames_function_at(facts->frames, stack, stack.depth - 1)->is_system)
        languages->native_lead++;
    languages->dotnet |=
        root->language == LANGUAGE_DOTNET && bytes_starts_with(bytes_of(root->name), "System.Threading.");
    languages->node |= root->language == LANGUAGE_NODE;
    const struct function_info *outermost = frames_function_at(facts->frames, stack, stack.depth - 1);
    languages->java |= root->language == LANGUAGE_JAVA && !root->is_app;
    languages->java |= outermost->language == LANGUAGE_JAVA && !outermost->is_app;
}

/* For a JVM that was not attached to, whose threads were read from outside. */
static bool has_jvm_threads(const struct pool *pool, const struct profile *profile) {
    for (size_t i = 0; profile->kind == PROFILE_THREAD && i < profile->samples.count; i++) {
        struct stack stack = pool_stack(pool, profile->samples.items[i].stack);
        for (size_t depth = 0; depth < stack.depth; depth++) {
            const struct mapping *mapping = pool_mapping(pool, pool_frame(pool, stack.frames[depth])->mapping);
            if (bytes_ends_with(bytes_of(pool_string(pool, mapping->file)), "/libjvm.so"))
                return true;
        }
    }
    return false;
}

static struct runtime_signs languages_of(struct facts *facts) {
    struct runtime_signs languages = {0};
    vec_each(profile, &facts->evidence->profiles) {
        enum profile_kind kind = (*profile)->kind;
        if (kind == PROFILE_GOROUTINE)
            return (struct runtime_signs){0};
        languages.has_threads |= kind == PROFILE_THREAD || kind == PROFILE_OFFCPU || kind == PROFILE_IO;
        languages.java |= has_jvm_threads(facts->pool, *profile);
    }
    vec_each(profile, &facts->evidence->profiles)
        vec_each(sample, &(*profile)->samples)
            count_stack(facts, sample->stack, &languages);
    languages.java |= strcmp(facts->target->service, "java") == 0;
    languages.dotnet |= metrics_read_name(facts, "dotnet_processors").values.count > 0;
    return languages;
}

static struct rows make_target(struct facts *facts) {
    const struct bundle_target *target = facts->target;
    int64_t restart = facts->restart_time;
    struct runtime_signs languages = languages_of(facts);
    struct target_row *row = arena_one(facts->arena, struct target_row);
    *row = (struct target_row){
        .name = target->name,
        .service = target->service,
        .version = *target->version ? target->version : NULL,
        .restart_time =
            restart ? arena_copy(facts->arena, bytes_of(timestamp_format(restart, TIMESTAMP_CLOCK).text)) : NULL,
        .local = target->local,
        .restarted = restart != 0,
        .dotnet = languages.dotnet,
        .java = languages.java,
        .node = languages.node,
    };
    row->native = row->dotnet || row->java || languages.has_threads || languages.native_lead > 0;
    return (struct rows){row, 1, NULL};
}

static const struct schema_column columns[] = {
    COLUMN(target_row, name, TYPE_TEXT, "the target's name"),
    COLUMN(target_row, service, TYPE_TEXT, "the product, such as consul; empty where it is unknown"),
    COLUMN(target_row, version, TYPE_VERSION, "the product's version"),
    COLUMN(target_row, local, TYPE_BOOLEAN, "whether the collector ran on its machine"),
    COLUMN(target_row, native, TYPE_BOOLEAN, "whether it runs on threads of its own, as all but Go do"),
    COLUMN(target_row, java, TYPE_BOOLEAN, "whether it is a JVM"),
    COLUMN(target_row, node, TYPE_BOOLEAN, "whether its stacks start in JavaScript"),
    COLUMN(target_row, dotnet, TYPE_BOOLEAN, "whether it is .NET"),
    COLUMN(target_row, restarted, TYPE_BOOLEAN, "whether the process started anew during the capture"),
    COLUMN(target_row, restart_time, TYPE_TEXT, "about when it did, in UTC"),
    {0},
};

const struct fact_table target_table = {
    {"target", "the service that was captured", sizeof(struct target_row), columns}, make_target, false};
