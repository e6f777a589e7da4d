#include "loader/bundle_load.h"

struct bundle_target *bundle_add_target(struct bundle *bundle, const char *name) {
    struct arena *arena = pool_arena(bundle->pool);
    struct bundle_target *target = arena_one(arena, struct bundle_target);
    *target = (struct bundle_target){.name = arena_copy(arena, bytes_of(name)), .service = "", .version = ""};
    vec_push(&bundle->targets, target);
    return target;
}

void bundle_add_problem(struct bundle *bundle, enum problem_kind kind, const char *file, const char *format, ...) {
    AUTO_FREE char *message = FORMAT_VARARGS(format);
    struct arena *arena = pool_arena(bundle->pool);
    vec_push(&bundle->problems,
             (struct problem){kind, arena_copy(arena, bytes_of(file)), arena_copy(arena, bytes_of(message))});
}

const char *problem_kind_name(enum problem_kind kind) {
    static const char *const names[] = {
        [PROBLEM_UNREADABLE] = "unreadable", [PROBLEM_TRUNCATED] = "truncated",         [PROBLEM_ALTERED] = "altered",
        [PROBLEM_IMPOSSIBLE] = "impossible", [PROBLEM_NOT_COLLECTED] = "not-collected", [PROBLEM_OTHER] = "other",
    };
    return names[kind];
}

void bundle_free(struct bundle *bundle) {
    if (!bundle)
        return;
    vec_each(member, &bundle->members)
        evidence_free(&member->evidence);
    vec_each(target, &bundle->targets) {
        evidence_free(&(*target)->evidence);
        vec_free(&(*target)->absent);
        vec_free(&(*target)->run_events);
    }
    vec_free(&bundle->members);
    vec_free(&bundle->targets);
    vec_free(&bundle->problems);
    vec_free(&bundle->dropped);
    vec_free(&bundle->inputs);
    pool_free(bundle->pool);
    free(bundle);
}
