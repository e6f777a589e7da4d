/* Errors are returned as values, and NULL means success. The caller owns an error, and must return it or free it.
 * A message says what went wrong and how to fix it. It starts in lower case and has no full stop. */
#pragma once

#include "base/alloc.h"

struct error;

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) MUST_USE __attribute__((returns_nonnull));

/* The message is the formatted text, a colon and strerror(errnum). */
struct error *error_from_errno(int errnum, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE
    __attribute__((returns_nonnull));

/* Prepends the formatted text and a colon to the message, and returns `err`. It does nothing if that is NULL. */
struct error *error_wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3) MUST_USE;

/* Returns NULL for NULL. */
struct error *error_copy(const struct error *err) MUST_USE;

const char *error_message(const struct error *err);

void error_free(struct error *err);
DEFINE_AUTO(error, error_free)
