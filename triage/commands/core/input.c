#include "commands/core/input.h"

#include "archive/walk.h"
#include "commands/core/command.h"
#include "commands/core/symbolize.h"
#include "loader/plausibility.h"
#include "redact/loaded_bundle.h"

enum { MAX_PROBLEMS_SHOWN = 5 };

const struct flag input_flags[] = {
    FLAG_LIST("binary", offsetof(struct input_settings, binaries), "PATH",
              "name bare addresses from this program; repeatable"),
    FLAGS_RARE,
    FLAG_LIMIT("max", "move a limit on input, as in memory=16GiB"),
    FLAG_CHOICE("sandbox", offsetof(struct input_settings, sandbox), "on|off|require|show",
                "confine the parsers; on by default"),
    FLAG_SWITCH("q,quiet", offsetof(struct input_settings, quiet), "don't tell of damage on standard error"),
    {0},
};

struct error *input_split(struct arena *arena, struct string_list arguments, struct input_list *inputs) {
    if (arguments.count == 0)
        return error_new("name a bundle, a folder or a profile to read, or - for standard input");
    *inputs = (struct input_list){.items = arena_array(arena, struct string_list, arguments.count)};
    struct string_list *loose = NULL;
    for (size_t i = 0; i < arguments.count; i++) {
        if (arguments.count == 1 || bundle_is_standalone(arguments.items[i])) {
            inputs->items[inputs->count++] = (struct string_list){&arguments.items[i], 1};
            continue;
        }
        if (!loose) {
            loose = &inputs->items[inputs->count++];
            loose->items = arena_array(arena, const char *, arguments.count);
        }
        loose->items[loose->count++] = arguments.items[i];
    }
    return NULL;
}

struct error *input_load(const struct input_settings *settings, struct string_list paths, struct bundle **bundle) {
    struct load_options options = settings->load;
    size_t path_count = paths.count;
    /* Naming addresses from a binary needs the whole stacks. */
    if (paths.count != 1 || settings->binaries.count)
        options.totals_only = false;

    AUTO(arena) arena = arena_new();
    AUTO(symbolizer) symbolizer = NULL;
    struct error *err = symbolize_open(arena, settings->binaries, &paths, &symbolizer);
    if (err)
        return err;
    options.symbolizer = symbolizer;
    /* A binary that matches no profile is reported, and that takes the stacks of all of them. */
    if (settings->binaries.count || paths.count < path_count)
        options.skip_kinds = 0;
    err = bundle_load_with(paths.items, paths.count, options, bundle);
    if (err)
        return redact_error(err);
    redact_bundle(*bundle);
    symbolize_bundle(symbolizer, settings->keep_final_names, *bundle);
    if (!settings->quiet)
        command_warn_truncated(walk_input_name(paths.items[0]));
    return NULL;
}

struct error *input_load_for_diagnosis(const struct input_settings *settings, struct string_list paths,
                                       struct bundle **bundle) {
    struct error *err = input_load(settings, paths, bundle);
    if (!err)
        plausibility_check(*bundle);
    return err;
}

struct error *input_load_baseline(const struct input_settings *settings, const char *path, struct bundle **baseline) {
    if (!path)
        return NULL;
    struct error *err = input_load_for_diagnosis(settings, (struct string_list){&path, 1}, baseline);
    if (err)
        return error_wrap(err, "--baseline");
    input_warn_problems(settings, *baseline);
    return NULL;
}

void input_warn_problems(const struct input_settings *settings, const struct bundle *bundle) {
    if (settings->quiet)
        return;
    const char *input = walk_input_name(bundle->path);
    for (size_t i = 0; i < MIN(bundle->problems.count, MAX_PROBLEMS_SHOWN); i++) {
        const struct problem *problem = &bundle->problems.items[i];
        if (!*problem->file || strcmp(problem->file, input) == 0)
            command_warn("%s: %s", input, problem->message);
        else
            command_warn("%s: %s: %s", input, problem->file, problem->message);
    }
    if (bundle->problems.count > MAX_PROBLEMS_SHOWN)
        command_warn("%s: and %zu more problems, which `ls` lists", input, bundle->problems.count - MAX_PROBLEMS_SHOWN);
}
