#include "commands/output.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "commands/outside.h"

const struct flag output_flags[] = {
    {"o,output", FLAG_TEXT, 0, "FILE", "write there instead of to standard output"},
    {0},
};

struct output {
    struct terminal terminal;
    const char *path;      /* NULL: standard output */
    int descriptor;        /* -1: not open */
    int failure;           /* the first errno */
    struct error *refusal; /* why it could not be opened */
};

static void open_once(struct output *output) {
    if (output->descriptor >= 0 || output->failure)
        return;
    if ((output->refusal = outside_create(output->path, &output->descriptor)))
        output->failure = EACCES;
}

static ssize_t write_all(void *cookie, const char *data, size_t length) {
    struct output *output = cookie;
    open_once(output);
    if (!output->failure && descriptor_write(output->descriptor, (struct bytes){data, length}) < length)
        output->failure = errno;
    return output->failure ? 0 : (ssize_t)length;
}

struct output *output_new(const char *path) {
    struct output *output = xcalloc(1, sizeof *output);
    output->path = path && strcmp(path, "-") != 0 ? path : NULL;
    output->descriptor = output->path ? -1 : STDOUT_FILENO;
    FILE *out = alloc_check(fopencookie(output, "w", (cookie_io_functions_t){.write = write_all}));
    output->terminal = terminal_detect(out, output->descriptor);
    return output;
}

void output_free(struct output *output) {
    fclose(output->terminal.out);
    if (output->path && output->descriptor >= 0)
        close(output->descriptor);
    error_free(output->refusal);
    free(output);
}

struct error *output_check(const char *path, struct words inputs) {
    struct stat written;
    struct stat input;
    if (!path || stat(path, &written) != 0 || !S_ISREG(written.st_mode))
        return NULL;
    for (size_t i = 0; i < inputs.count; i++)
        if (stat(inputs.items[i], &input) == 0 && input.st_dev == written.st_dev && input.st_ino == written.st_ino)
            return error_new("%s is an input, and writing would destroy it; give -o another file", path);
    return NULL;
}

bool output_has_extension(const char *path, const char *extensions) {
    const char *own = path ? strrchr(path, '.') : NULL;
    for (struct bytes rest = bytes_of(extensions), extension; own && (extension = bytes_word(&rest)).length;)
        if (strlen(own) == extension.length && strncasecmp(own, extension.data, extension.length) == 0)
            return true;
    return false;
}

const struct terminal *output_terminal(const struct output *output) {
    return &output->terminal;
}

struct error *output_finish(struct output *output) {
    fflush(output->terminal.out);
    open_once(output);
    if (output->path && output->descriptor >= 0) {
        if (close(output->descriptor) != 0 && !output->failure)
            output->failure = errno;
        output->descriptor = -1;
    }
    if (output->refusal)
        return TAKE(output->refusal);
    if (!output->failure || output->failure == EPIPE)
        return NULL;
    return error_from_errno(output->failure, "can't write to %s", output->path ? output->path : "standard output");
}
