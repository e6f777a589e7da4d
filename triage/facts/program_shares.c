#include "facts/program_shares.h"

#include "base/interner.h"

struct process_weight {
    const char *program;
    int64_t pid;
    double weight;
};

typedef VEC(struct process_weight) process_weights;

static bool has_function(const struct pool *pool, stack_id id, const char *function) {
    struct stack stack = pool_stack(pool, id);
    for (size_t i = 0; i < stack.depth; i++)
        if (strcmp(pool_function(pool, pool_frame(pool, stack.frames[i])->function), function) == 0)
            return true;
    return false;
}

static void add_profile(process_weights *processes, struct interner *ids, const struct profile *profile,
                        const char *function) {
    const struct pool *pool = profile->pool;
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample sample = profile->samples.items[i];
        const struct label *program = pool_find_label(pool, sample.labels, "process");
        if (!program || !program->text)
            continue;
        int64_t key[] = {program->text, pool_label_number(pool, sample.labels, "pid")};
        struct process_weight *process = vec_at(processes, interner_add(ids, KEY_OF(key)));
        process->program = pool_string(pool, program->text);
        process->pid = key[1];
        if (!function || has_function(pool, sample.stack, function))
            process->weight += (double)profile_values(profile, i)[profile->default_type];
    }
}

static int heaviest_first(const void *left, const void *right) {
    const struct process_weight *a = left;
    const struct process_weight *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return COMPARE(a->pid, b->pid);
}

static int largest_first(const void *left, const void *right) {
    const struct program_share *a = left;
    const struct program_share *b = right;
    if (a->share != b->share)
        return COMPARE(b->share, a->share);
    return strcmp(a->name, b->name);
}

program_shares program_shares_find(const struct facts *facts, enum profile_kind kind, const char *function) {
    program_shares programs = {0};
    if (!pool_has_string(facts->pool, "process"))
        return programs;
    AUTO_FREE process_weights processes = {0};
    AUTO(interner) ids = interner_new();
    vec_each(profile, &facts->evidence->profiles)
        if ((*profile)->kind == kind && (*profile)->types.count)
            add_profile(&processes, ids, *profile, function);
    if (processes.count < 2)
        return programs;

    vec_sort(&processes, heaviest_first);
    AUTO(interner) names = interner_new();
    double total = 0;
    vec_each(process, &processes) {
        if (process->weight <= 0)
            break;
        struct program_share *program = vec_at(&programs, interner_add(names, bytes_of(process->program)));
        if (program->process_count == 0) {
            program->name = process->program;
            program->pid = process->pid;
        }
        program->process_count++;
        program->share += process->weight;
        total += process->weight;
    }
    vec_each(program, &programs)
        program->share /= total;
    vec_sort(&programs, largest_first);
    return programs;
}
