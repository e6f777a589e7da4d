#include "base/error.h"

#include <string.h>

struct error {
    char *message;
};

static struct error *error_owning(char *message) {
    struct error *err = xmalloc(sizeof *err);
    err->message = message;
    return err;
}

struct error *error_new(const char *format, ...) {
    return error_owning(FORMAT_VARARGS(format));
}

struct error *error_from_errno(int number, const char *format, ...) {
    AUTO_FREE char *what = FORMAT_VARARGS(format);
    return error_owning(xasprintf("%s: %s", what, strerror(number)));
}

struct error *error_wrap(struct error *err, const char *format, ...) {
    if (!err)
        return NULL;
    AUTO_FREE char *context = FORMAT_VARARGS(format);
    AUTO_FREE char *cause = err->message;
    err->message = xasprintf("%s: %s", context, cause);
    return err;
}

const char *error_message(const struct error *err) {
    return err->message;
}

void error_free(struct error *err) {
    if (err)
        free(err->message);
    free(err);
}
