/* The two mechanisms of Linux behind sandbox.h. Where the build lacks one, its function does nothing. */
#pragma once

#include "sandbox/sandbox.h"

/* A sanitizer reads /proc, and looks for leaks by tracing its own process. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SANDBOX_SANITIZED
#elif defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANDBOX_SANITIZED
#endif
#endif

/* Each gives what sandbox_state says of it. */
int landlock_enter(const struct sandbox *sandbox);
bool seccomp_enter(const struct sandbox *sandbox);
