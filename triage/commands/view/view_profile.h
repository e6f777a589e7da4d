/* Prepares the profile that a view shows: selects it, subtracts the base, and applies the filters. */
#pragma once

#include "commands/view/view_settings.h"

/* Loads the base into the session if it is not there yet. The caller frees the result. */
struct error *view_profile_prepare(const struct view_settings *settings, struct view_session *session,
                                   struct selected_profile **selected) MUST_USE;

/* These warn about targets and profiles that the user may expect to be included, but are not. */
void view_profile_warn_omitted(const struct view_settings *settings, const struct view_session *session,
                               const struct selected_profile *selected);
void view_profile_warn_other_targets(const struct view_settings *settings, const struct view_session *session,
                                     const char *shown, size_t others);
