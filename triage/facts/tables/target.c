/* What the target is, which runtime it uses, and whether it restarted. */

#include "facts/metrics.h"
#include "facts/tables/tables.h"

struct target_row {
    const char *name, *service, *version, *restart_time;
    bool local, restarted, native, dotnet, java, node;
};

/* What the outer ends of the stacks show. */
struct stack_roots {
    bool dotnet, java, node; /* some stack starts in that runtime */
    size_t native, other;    /* how many start in native or interpreted code, and how many in other code */
};

static bool is_java_library(const struct function_info *function) {
    return function->language == LANGUAGE_JAVA && !function->is_app;
}

static void add_root(struct facts *facts, stack_id id, struct stack_roots *roots) {
    struct stack stack = pool_stack(facts->pool, id);
    if (stack.depth == 0)
        return;
    function_id root_id = frames_app_stack(facts->frames, id)->root;
    const struct function_info *root = frames_function(facts->frames, root_id);
    const struct function_info *outermost = frames_function_at(facts->frames, stack, stack.depth - 1);
    if (!root_id) {
        if (outermost->is_system)
            roots->native++;
    } else if (root->language == LANGUAGE_NATIVE || root->language == LANGUAGE_PYTHON ||
               root->language == LANGUAGE_NODE) {
        roots->native++;
    } else {
        roots->other++;
    }
    if (root->language == LANGUAGE_DOTNET && bytes_starts_with(bytes_of(root->name), "System.Threading."))
        roots->dotnet = true;
    if (root->language == LANGUAGE_NODE)
        roots->node = true;
    if (is_java_library(root) || is_java_library(outermost))
        roots->java = true;
}

static bool has_profile(const struct facts *facts, enum profile_kind kind) {
    vec_each(profile, &facts->evidence->profiles)
        if ((*profile)->kind == kind)
            return true;
    return false;
}

static bool has_libjvm_frame(const struct profile *profile) {
    const struct pool *pool = profile->pool;
    AUTO_VEC(bool) checked = {0}; /* by mapping */
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(pool, sample->stack);
        for (size_t depth = 0; depth < stack.depth; depth++) {
            mapping_id mapping = pool_frame(pool, stack.frames[depth])->mapping;
            bool *is_checked = vec_at(&checked, mapping);
            if (*is_checked)
                continue;
            *is_checked = true;
            if (bytes_ends_with(bytes_of(pool_string(pool, pool_mapping(pool, mapping)->file)), "/libjvm.so"))
                return true;
        }
    }
    return false;
}

/* Each way to capture a JVM leaves one sign. The collector names the service if it could attach. A thread dump or a
 * perf map has Java frames. Threads that were unwound from outside have only the JVM's native frames. */
static bool is_jvm(const struct facts *facts, const struct stack_roots *roots) {
    if (strcmp(facts->target->service, "java") == 0 || roots->java)
        return true;
    vec_each(profile, &facts->evidence->profiles)
        if ((*profile)->kind == PROFILE_THREAD && has_libjvm_frame(*profile))
            return true;
    return false;
}

static void detect_runtime(struct facts *facts, struct target_row *row) {
    if (has_profile(facts, PROFILE_GOROUTINE))
        return;
    struct stack_roots roots = {0};
    vec_each(profile, &facts->evidence->profiles)
        vec_each(sample, &(*profile)->samples)
            add_root(facts, sample->stack, &roots);
    row->java = is_jvm(facts, &roots);
    row->dotnet = roots.dotnet || metrics_read_name(facts, "dotnet_processors").values.count > 0;
    row->node = roots.node;
    bool has_threads =
        has_profile(facts, PROFILE_THREAD) || has_profile(facts, PROFILE_OFFCPU) || has_profile(facts, PROFILE_IO);
    row->native = row->java || row->dotnet || has_threads || roots.native > roots.other;
}

static struct rows make_target(struct facts *facts) {
    const struct bundle_target *target = facts->target;
    struct target_row *row = arena_one(facts->arena, struct target_row);
    *row = (struct target_row){
        .name = target->name,
        .service = target->service,
        .version = *target->version ? target->version : NULL,
        .restart_time = facts_clock_time(facts, facts->restart_time),
        .local = target->local,
        .restarted = facts->restart_time != 0,
    };
    detect_runtime(facts, row);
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
    .schema = {"target", "the service that was captured", sizeof(struct target_row), columns},
    .make = make_target,
};
