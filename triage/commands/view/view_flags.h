/* Option tables that several views share. Include them with FLAGS_INCLUDE(table, 0): they set a `struct view_settings`.
 * The options without help are pprof's spellings. */
#pragma once

#include "commands/view/view_settings.h"

#define VIEW_AT(field) offsetof(struct view_settings, field)

extern const struct flag view_flags_rows[];            /* --cum, --by */
extern const struct flag view_flags_source[];          /* --source */
extern const struct flag view_flags_profile[];         /* --profile, --base, and the next two tables */
extern const struct flag view_flags_target_and_time[]; /* --target, --from, --to */
extern const struct flag view_flags_filters[];         /* --focus and the like */
extern const struct flag view_flags_limit[];           /* -n, --full-names */
extern const struct flag view_flags_io[];              /* the input options, and -o */
