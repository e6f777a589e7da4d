#include "commands/core/symbolize.h"

#include "model/stack_rewrite.h"
#include "symbols/demangle.h"

struct error *symbolize_open(struct arena *arena, struct string_list binaries, struct string_list *paths,
                             struct symbolizer **symbolizer) {
    struct string_list all = {arena_array(arena, const char *, binaries.count + paths->count), 0};
    struct string_list others = {arena_array(arena, const char *, paths->count), 0};
    for (; all.count < binaries.count; all.count++)
        all.items[all.count] = binaries.items[all.count];
    for (size_t i = 0; i < paths->count; i++) {
        struct string_list *list = paths->count > 1 && symbolizer_can_read(paths->items[i]) ? &all : &others;
        list->items[list->count++] = paths->items[i];
    }
    if (others.count)
        *paths = others;
    return symbolizer_open(all.items, all.count, symbolizer);
}

/* Twenty snapshots of one process have one fault between them. */
static void report(struct bundle *bundle, const char *file, struct error *owned) {
    AUTO(error) err = owned;
    if (err && !(bundle->problems.count && strcmp(vec_last(&bundle->problems)->message, error_message(err)) == 0))
        bundle_add_problem(bundle, PROBLEM_OTHER, file ? file : "", "%s", error_message(err));
}

void symbolize_bundle(struct symbolizer *symbolizer, bool keep_final_names, struct bundle *bundle) {
    vec_each(target, &bundle->targets) {
        vec_each(each, &(*target)->evidence.profiles) {
            struct profile *profile = *each;
            if (!keep_final_names || !profile->keep_mangled)
                demangle_profile(profile);
            report(bundle, profile->file, symbolizer_apply(symbolizer, profile));
            report(bundle, profile->file, stack_rewrite_prune(profile));
        }
    }
    report(bundle, NULL, symbolizer_unused(symbolizer));
}
