/* Turns INPUT arguments into loaded bundles. Each archive or folder is one bundle, and so is standard input.
 * Loose files together are one. */
#pragma once

#include "cli/flags.h"
#include "loader/bundle_load.h"

enum sandbox_mode { SANDBOX_ON, SANDBOX_OFF, SANDBOX_REQUIRE, SANDBOX_SHOW };

/* What every command that reads bundles can be told about reading them. */
struct input_settings {
    bool quiet;               /* don't say problems on standard error */
    struct load_options load; /* set by the command, not by the user */
    bool keep_final_names;    /* likewise: see `final_names` in model/profile.h */
    struct string_list binaries;
    enum sandbox_mode sandbox;
};
extern const struct flag input_flags[];

/* The paths of each bundle, in the order of their first mention. */
struct input_list {
    struct string_list *items;
    size_t count;
};

/* It is an error if there are no arguments. */
struct error *input_split(struct arena *arena, struct string_list arguments, struct input_list *inputs) MUST_USE;

/* Loads one of the list's bundles. The caller frees it. */
struct error *input_load(const struct input_settings *settings, struct string_list paths, struct bundle **bundle)
    MUST_USE;

/* The same for the rules, which are not given impossible figures. */
struct error *input_load_for_diagnosis(const struct input_settings *settings, struct string_list paths,
                                       struct bundle **bundle) MUST_USE;

/* Loads what --baseline names, and says its problems. NULL `path` leaves `baseline` alone. */
struct error *input_load_baseline(const struct input_settings *settings, const char *path, struct bundle **baseline)
    MUST_USE;

/* Says on standard error what was damaged or missing, for commands whose output has no place for it. */
void input_warn_problems(const struct input_settings *settings, const struct bundle *bundle);
