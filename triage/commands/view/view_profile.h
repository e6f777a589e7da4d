/* From a view's settings to the profile that it shows: choose it, subtract the base, and filter it. */
#pragma once

#include "commands/view/view_command.h"

/* It loads the base into the session if need be. The caller frees the subject. */
struct error *view_profile_prepare(const struct view_settings *settings, struct view_session *session,
                                   struct selected_profile **subject) MUST_USE;

/* Says on standard error what the user might take to be included, and is not. */
void view_profile_warn_omitted(const struct view_settings *settings, const struct view_session *session,
                               const struct selected_profile *subject);
void view_profile_warn_other_targets(const struct view_settings *settings, const struct view_session *session,
                                     const char *shown, size_t others);
