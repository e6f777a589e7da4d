#include "commands/core/command_output.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/sandbox_broker/broker_client.h"
#include "os/fd.h"

const struct flag command_output_flags[] = {
    FLAG_TEXT("o,output", 0, "FILE", "write there instead of to standard output"),
    {0},
};

struct command_output {
    struct terminal terminal;
    const char *path; /* NULL for standard output */
    int fd;           /* -1 while the file is not open */
    int errnum;       /* of the first failure */
    struct error *open_error;
    char buffer[64 << 10];
};

static void open_once(struct command_output *output) {
    if (output->fd >= 0 || output->errnum)
        return;
    output->open_error = broker_client_create(output->path, &output->fd);
    if (output->open_error)
        output->errnum = EACCES;
}

static ssize_t write_all(void *cookie, const char *data, size_t length) {
    struct command_output *output = cookie;
    open_once(output);
    if (!output->errnum && fd_write(output->fd, (struct bytes){data, length}) < length)
        output->errnum = errno;
    return output->errnum ? 0 : (ssize_t)length;
}

struct command_output *command_output_new(const char *path) {
    struct command_output *output = xcalloc(1, sizeof *output);
    output->fd = STDOUT_FILENO;
    if (path && strcmp(path, "-") != 0) {
        output->path = path;
        output->fd = -1;
    }
    FILE *out = alloc_check(fopencookie(output, "w", (cookie_io_functions_t){.write = write_all}));
    setvbuf(out, output->buffer, _IOFBF, sizeof output->buffer);
    output->terminal = terminal_detect(out, output->fd);
    return output;
}

void command_output_free(struct command_output *output) {
    fclose(output->terminal.out);
    if (output->path && output->fd >= 0)
        close(output->fd);
    error_free(output->open_error);
    free(output);
}

struct error *command_output_check_path(const char *path, struct string_list inputs) {
    struct stat written;
    struct stat input;
    if (!path || stat(path, &written) != 0 || !S_ISREG(written.st_mode))
        return NULL;
    for (size_t i = 0; i < inputs.count; i++)
        if (stat(inputs.items[i], &input) == 0 && input.st_dev == written.st_dev && input.st_ino == written.st_ino)
            return error_new("%s is an input, and writing would destroy it; give -o another file", path);
    return NULL;
}

bool command_output_has_extension(const char *path, const char *extensions) {
    const char *actual = path ? strrchr(path, '.') : NULL;
    if (!actual)
        return false;
    for (struct bytes rest = bytes_of(extensions); rest.length;) {
        struct bytes extension = bytes_word(&rest);
        if (strlen(actual) == extension.length && strncasecmp(actual, extension.data, extension.length) == 0)
            return true;
    }
    return false;
}

const struct terminal *command_output_terminal(const struct command_output *output) {
    return &output->terminal;
}

struct error *command_output_finish(struct command_output *output) {
    fflush(output->terminal.out);
    open_once(output);
    if (output->path && output->fd >= 0) {
        if (close(output->fd) != 0 && !output->errnum)
            output->errnum = errno;
        output->fd = -1;
    }
    if (output->open_error)
        return TAKE(output->open_error);
    if (!output->errnum || output->errnum == EPIPE)
        return NULL;
    return error_from_errno(output->errnum, "can't write to %s", output->path ? output->path : "standard output");
}
