#include "model/bundle.h"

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

void member_ignore(struct member *member, const char *note) {
    evidence_free(&member->evidence);
    member->evidence = (struct evidence){0};
    if (member->shapes)
        member->note = note;
    member->shapes = 0;
    member->target = NULL;
    member->ignored = true;
}

const cJSON *member_document(const struct member *member, const char *name) {
    if (member->evidence.records.count == 0 || !bytes_is(bytes_base_name(bytes_of(member->path)), name))
        return NULL;
    return member->evidence.records.items[0].document;
}

struct bytes member_shared_folder(const struct member *a, const struct member *b) {
    size_t length = 0;
    while (a->path[length] && a->path[length] == b->path[length])
        length++;
    return member_folder((struct bytes){a->path, length});
}
