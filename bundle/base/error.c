#include "base/error.h"

#include <string.h>

struct error {
    char *message;
};

/* Takes ownership of `message`. */
static struct error *from_message(char *message) {
    struct error *err = xmalloc(sizeof *err);
    err->message = message;
    return err;
}

struct error *error_new(const char *format, ...) {
    return from_message(FORMAT_VARARGS(format));
}

struct error *error_from_errno(int errnum, const char *format, ...) {
    AUTO_FREE char *what = FORMAT_VARARGS(format);
    return from_message(xasprintf("%s: %s", what, strerror(errnum)));
}

struct error *error_wrap(struct error *err, const char *format, ...) {
    if (!err)
        return NULL;
    AUTO_FREE char *context = FORMAT_VARARGS(format);
    AUTO_FREE char *cause = err->message;
    err->message = xasprintf("%s: %s", context, cause);
    return err;
}

struct error *error_copy(const struct error *err) {
    if (!err)
        return NULL;
    return from_message(xstrdup(err->message));
}

const char *error_message(const struct error *err) {
    return err->message;
}

void error_free(struct error *err) {
    if (err)
        free(err->message);
    free(err);
}
