/* The kinds of secret. Each is counted separately, and some checks are stricter for one kind than for another. */
#pragma once

enum secret_kind {
    SECRET_NONE,
    SECRET_PASSWORD,
    SECRET_TOKEN,
    SECRET_KEY,
    SECRET_AUTHORIZATION, /* an Authorization or Cookie header */
    SECRET_URL,           /* credentials or a token in a URL */
    SECRET_JWT,
    SECRET_PEM,
    SECRET_ENVIRONMENT, /* the value of an environment variable */
    SECRET_RANDOM,      /* random text with no name that marks it as a secret */
    SECRET_LITERAL,     /* a value given to redactor_add_secret */
    SECRET_PATTERN,     /* a match of a user's regular expression */
    SECRET_KINDS
};
