#include "commands/core/symbolize.h"

#include "model/stack_rewrite.h"
#include "symbols/demangle.h"

struct error *symbolize_open(struct arena *arena, struct string_list binaries, struct string_list *paths,
                             struct symbolizer **symbolizer) {
    struct string_list all_binaries = {0};
    struct string_list other_paths = {0};
    for (size_t i = 0; i < binaries.count; i++)
        string_list_add(arena, &all_binaries, binaries.items[i]);
    for (size_t i = 0; i < paths->count; i++) {
        if (paths->count > 1 && symbolizer_can_read(paths->items[i]))
            string_list_add(arena, &all_binaries, paths->items[i]);
        else
            string_list_add(arena, &other_paths, paths->items[i]);
    }
    if (other_paths.count)
        *paths = other_paths;
    return symbolizer_open(all_binaries.items, all_binaries.count, symbolizer);
}

/* Takes ownership of the error. Every snapshot of a process fails in the same way, so a repeat is dropped. */
static void add_problem(struct bundle *bundle, const char *file, struct error *owned) {
    AUTO(error) err = owned;
    if (!err)
        return;
    bool is_repeat = bundle->problems.count && strcmp(vec_last(&bundle->problems)->message, error_message(err)) == 0;
    if (!is_repeat)
        bundle_add_problem(bundle, PROBLEM_OTHER, file ? file : "", "%s", error_message(err));
}

void symbolize_bundle(struct symbolizer *symbolizer, bool keep_final_names, struct bundle *bundle) {
    vec_each(target, &bundle->targets) {
        vec_each(each, &(*target)->evidence.profiles) {
            struct profile *profile = *each;
            if (!keep_final_names || !profile->keep_mangled)
                demangle_profile(profile);
            add_problem(bundle, profile->file, symbolizer_apply(symbolizer, profile));
            add_problem(bundle, profile->file, stack_rewrite_prune(profile));
        }
    }
    add_problem(bundle, NULL, symbolizer_unused(symbolizer));
}
