/* Turns INPUT arguments into loaded bundles. Each archive or folder is one bundle, and so is standard input.
 * All loose files together form one more. */
#pragma once

#include "cli/flags.h"
#include "loader/bundle_load.h"

enum sandbox_mode { SANDBOX_ON, SANDBOX_OFF, SANDBOX_REQUIRE, SANDBOX_SHOW };

/* How a command reads its bundles. */
struct input_settings {
    struct string_list binaries;
    enum sandbox_mode sandbox;
    bool quiet; /* don't warn about problems on standard error */

    /* These are set by the command, not by the user. */
    struct load_options load;
    bool keep_final_names; /* see `keep_mangled` in model/profile.h */
};

extern const struct flag input_flags[];

/* The paths of each bundle, in the order of the arguments. */
struct input_list {
    struct string_list *items;
    size_t count;
};

/* Groups the arguments into bundles. It is an error if there are none. */
struct error *input_split(struct arena *arena, struct string_list arguments, struct input_list *inputs) MUST_USE;

/* Loads one of the list's bundles. The caller frees it. */
struct error *input_load(const struct input_settings *settings, struct string_list paths, struct bundle **bundle)
    MUST_USE;

/* Loads a bundle and removes implausible figures from it, so that no rule sees them. */
struct error *input_load_for_diagnosis(const struct input_settings *settings, struct string_list paths,
                                       struct bundle **bundle) MUST_USE;

/* Loads the --baseline bundle and warns about its problems. Does nothing if `path` is NULL. */
struct error *input_load_baseline(const struct input_settings *settings, const char *path, struct bundle **baseline)
    MUST_USE;

/* Warns about damaged or missing files, for commands whose output has no place for them. */
void input_warn_problems(const struct input_settings *settings, const struct bundle *bundle);
