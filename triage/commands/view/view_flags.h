/* Options that several views share, for FLAGS_INCLUDE(table, 0). They set a `struct view_settings`.
 * Those without help are pprof's spellings, or are named in another's help. */
#pragma once

#include "commands/view/view_command.h"

#define VIEW_AT(field) offsetof(struct view_settings, field)

extern const struct flag view_flags_rows[];            /* --cum, --by */
extern const struct flag view_flags_source[];          /* --source */
extern const struct flag view_flags_profile[];         /* which profile, its base, and the next two tables */
extern const struct flag view_flags_target_and_time[]; /* --target, --from, --to */
extern const struct flag view_flags_filters[];         /* --focus and the like */
extern const struct flag view_flags_limit[];           /* -n, --full-names */
extern const struct flag view_flags_io[];              /* how input is read, and -o */
