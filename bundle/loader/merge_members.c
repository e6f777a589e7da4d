#include "loader/merge_members.h"

#include "base/interner.h"
#include "loader/member.h"

/* Series that only one product has. They identify a target whose bundle does not name its service. */
static const struct {
    const char *series, *service, *version_label;
} product_series[] = {
    {"etcd_server_version", "etcd", "server_version"},  {"kubernetes_build_info", "kubernetes", "git_version"},
    {"prometheus_build_info", "prometheus", "version"}, {"consul.runtime.num_goroutines", "consul", ""},
    {"consul_runtime_num_goroutines", "consul", ""},    {"vault.runtime.num_goroutines", "vault", ""},
    {"vault_runtime_num_goroutines", "vault", ""},      {"nomad.runtime.num_goroutines", "nomad", ""},
    {"nomad_runtime_num_goroutines", "nomad", ""},      {"dotnet_processors", "dotnet", ""},
};

static void detect_service(const struct pool *pool, struct bundle_target *target) {
    for (size_t i = 0; i < COUNT_OF(product_series) && !*target->service; i++) {
        string_id name = pool_find_string(pool, product_series[i].series);
        if (!name)
            continue;
        vec_each(series, &target->evidence.series.all) {
            if (series->name != name)
                continue;
            const char *version = pool_label_text(pool, series->labels, product_series[i].version_label);
            target->service = product_series[i].service;
            if (version && !*target->version)
                target->version = version;
        }
    }
}

/* The user selects a target by its name, so each must be unique. */
static void make_names_distinct(struct bundle *bundle) {
    struct arena *arena = pool_arena(bundle->pool);
    AUTO(interner) names = interner_new();
    AUTO_VEC(size_t) uses = {0};
    vec_each(target, &bundle->targets)
        *vec_at(&uses, interner_add(names, bytes_of((*target)->name))) += 1;
    AUTO(interner) taken = interner_new();
    for (size_t i = 0; i < bundle->targets.count; i++) {
        struct bundle_target *target = bundle->targets.items[i];
        bool shared = *vec_at(&uses, interner_find(names, bytes_of(target->name))) > 1;
        const char *folder = target->folder ? target->folder : "files";
        if (!*target->name)
            target->name = folder;
        else if (shared)
            target->name = arena_printf(arena, "%s (%s)", target->name, folder);
        if (interner_find(taken, bytes_of(target->name)) != INTERNER_NOT_FOUND)
            target->name = arena_printf(arena, "%s #%zu", target->name, i + 1);
        interner_add(taken, bytes_of(target->name));
    }
}

static int members_by_path(const void *left, const void *right) {
    const struct member *a = left;
    const struct member *b = right;
    int order = strverscmp(a->path, b->path);
    if (order)
        return order;
    return COMPARE(a->position, b->position);
}

static int targets_by_name(const void *left, const void *right) {
    return strverscmp((*(struct bundle_target *const *)left)->name, (*(struct bundle_target *const *)right)->name);
}

static int problems_by_file(const void *left, const void *right) {
    const struct problem *a = left;
    const struct problem *b = right;
    int order = strverscmp(a->file, b->file);
    if (order)
        return order;
    return strcmp(a->message, b->message);
}

/* A capture that is tried at every snapshot fails in the same way each time. */
static void drop_repeated_missing_captures(struct bundle_target *target) {
    AUTO(interner) seen = interner_new();
    size_t kept = 0;
    vec_each(absence, &target->absent)
        if (interner_add(seen, KEY_OF(*absence)) == kept)
            target->absent.items[kept++] = *absence;
    target->absent.count = kept;
}

static void drop_repeated_problems(struct bundle *bundle) {
    size_t kept = 0;
    vec_each(problem, &bundle->problems)
        if (kept == 0 || problems_by_file(problem, &bundle->problems.items[kept - 1]) != 0)
            bundle->problems.items[kept++] = *problem;
    bundle->problems.count = kept;
}

static void merge_member(struct bundle *bundle, struct member *member) {
    if (member->damaged)
        bundle_add_problem(bundle, PROBLEM_UNREADABLE, member->path, "%s", member->note);
    member_describe(member, bundle->pool);
    if (!member->shapes)
        member->target = NULL;
    if (member->target)
        evidence_merge(&member->target->evidence, &member->evidence, member->time);
    else if (member->shapes && !member->note)
        member->note = "it is about the whole bundle, and belongs to no target";
}

static bool has_problem(const struct bundle *bundle, enum problem_kind kind) {
    vec_each(problem, &bundle->problems)
        if (problem->kind == kind)
            return true;
    return false;
}

void merge_members_into_targets(struct bundle *bundle) {
    vec_sort(&bundle->members, members_by_path);
    vec_each(member, &bundle->members)
        merge_member(bundle, member);
    bool truncated = has_problem(bundle, PROBLEM_TRUNCATED);
    bool altered = has_problem(bundle, PROBLEM_ALTERED);
    vec_each(target, &bundle->targets) {
        (*target)->truncated = truncated;
        (*target)->altered = altered;
        evidence_finish(&(*target)->evidence);
        series_set_fill_windows(&(*target)->evidence.series);
        detect_service(bundle->pool, *target);
        drop_repeated_missing_captures(*target);
    }
    if (bundle->targets.count > 1)
        make_names_distinct(bundle);
    vec_sort(&bundle->targets, targets_by_name);
    vec_sort(&bundle->problems, problems_by_file);
    drop_repeated_problems(bundle);
}
