/* What a masked secret is counted as. */
#pragma once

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
    SECRET_RANDOM,
    SECRET_LITERAL,
    SECRET_PATTERN,
    SECRET_KINDS
};
