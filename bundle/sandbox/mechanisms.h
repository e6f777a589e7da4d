/* The two Linux mechanisms that implement sandbox.h. If the build lacks one, its function does nothing. */
#pragma once

#include "sandbox/sandbox.h"

/* Sanitizers need more rights: they read /proc, and find leaks by tracing their own process. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SANDBOX_SANITIZED
#elif defined __has_feature
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANDBOX_SANITIZED
#endif
#endif

/* Each returns its field of struct sandbox_state. */
int landlock_enter(const struct sandbox *sandbox);
bool seccomp_enter(const struct sandbox *sandbox);
