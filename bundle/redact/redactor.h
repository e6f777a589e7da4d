/* The inside of a redactor, for the files of this folder. */
#pragma once

#include "base/regex.h"
#include "base/vec.h"
#include "redact/redact.h"

/* No rule looks further ahead than this, or past the end of a line. Longer values are masked piece by piece. */
enum { REDACT_LOOKAHEAD = 8192 };

enum secret_kind {
    SECRET_NONE,
    SECRET_PASSWORD,
    SECRET_TOKEN,
    SECRET_KEY,
    SECRET_AUTHORIZATION,
    SECRET_URL,
    SECRET_JWT,
    SECRET_PEM,
    SECRET_ENVIRONMENT,
    SECRET_LITERAL,
    SECRET_PATTERN,
    SECRET_KINDS
};

struct redactor {
    struct arena *arena;
    VEC(struct regex *) patterns;
    VEC(struct bytes) literals;
    uint64_t counts[SECRET_KINDS];
};
