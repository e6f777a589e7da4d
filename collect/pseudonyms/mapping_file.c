#include "pseudonyms/mapping_file.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/ascii.h"
#include "base/buffer.h"
#include "io/encoding.h"
#include "io/stream.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "pseudonyms/host_table.h"

#define DEFAULT_NAME "cprof-pseudonyms.tsv"
#define HEADER "# stand-in\treal name. Keep this file; do not send it with the bundle.\n"

char *mapping_file_default_path(const char *output) {
    struct bytes path = bytes_of(output ? output : "");
    return xasprintf("%.*s" DEFAULT_NAME, (int)(bytes_find_last(path, '/') + 1), path.data);
}

static bool is_name_byte(char c) {
    return ascii_is_word(c) || c == ':';
}

static bool is_name(struct bytes text) {
    return text.length && text.length <= MAX_HOST_NAME && ascii_is_alnum(text.data[0]) && ascii_all(text, is_name_byte);
}

static struct error *read_pairs(struct stream *in, struct pseudonyms *pseudonyms, bool reversed) {
    struct bytes line;
    for (size_t line_number = 1; stream_line(in, &line); line_number++) {
        line = encoding_skip_bom(line);
        struct bytes stand_in = bytes_word(&line);
        struct bytes name = bytes_trim(line);
        if (!stand_in.length || stand_in.data[0] == '#')
            continue;
        if (!is_name(stand_in) || !is_name(name) || name.length != stand_in.length)
            return error_new(
                "line %zu is not a stand-in and a name of the same length; is it a key that cprof-debug wrote?",
                line_number);
        struct bytes from = name;
        struct bytes to = stand_in;
        if (reversed) {
            from = stand_in;
            to = name;
        }
        struct pseudonym *entry = host_table_add(pseudonyms, from);
        if (!entry)
            return error_new("it has more than %d names; start a new key", MAX_PSEUDONYMS);
        entry->stand_in = arena_copy(pseudonyms->arena, to);
        entry->is_saved = true;
        interner_add(pseudonyms->stand_ins, stand_in);
    }
    return stream_error(in);
}

/* We may be root in a directory that others can write to, so a file that someone else has put there is refused. */
static struct error *open_own_file(const char *path, int *fd) {
    struct bytes name = bytes_base_name(bytes_of(path));
    AUTO_FREE char *directory = xasprintf("%.*s.", (int)(name.data - path), path);
    struct stat status;
    AUTO_CLOSE int dir_fd = safe_open_path((struct safe_open_options){0}, directory, &status);
    if (dir_fd < 0)
        return error_new("%s", safe_open_strerror(errno));
    AUTO_CLOSE int file_fd =
        openat(dir_fd, name.data, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (file_fd < 0 || fstat(file_fd, &status) != 0)
        return error_from_errno(errno, "it can't be written");
    if (!S_ISREG(status.st_mode) || safe_open_is_untrusted_user(status.st_uid) || status.st_nlink != 1)
        return error_new("it is not a plain file of yours; name another with --pseudonym-key");
    flock(file_fd, LOCK_EX); /* a failure is ignored, since some file systems have no locks */
    *fd = fd_take(&file_fd);
    return NULL;
}

struct error *mapping_file_open(const char *path, struct pseudonyms *pseudonyms, int *fd) {
    struct error *err = open_own_file(path, fd);
    if (!err) {
        AUTO(stream) in = stream_from_fd(*fd);
        err = read_pairs(in, pseudonyms, false);
    }
    return error_wrap(err, "%s", path);
}

struct error *mapping_file_append(int fd, struct pseudonyms *pseudonyms) {
    struct error *err = pseudonyms_assign(pseudonyms);
    if (err)
        return err;
    AUTO_BUFFER text = {0};
    off_t size = lseek(fd, 0, SEEK_END);
    char last = '\n';
    if (size == 0)
        buffer_add_text(&text, HEADER);
    else if (pread(fd, &last, 1, size - 1) == 1 && last != '\n')
        buffer_add_byte(&text, '\n');
    vec_each(entry, &pseudonyms->all) {
        if (!entry->is_saved)
            buffer_printf(&text, "%s\t%s\n", entry->stand_in, entry->name);
        entry->is_saved = true;
    }
    if (fd_write(fd, buffer_bytes(&text)) < text.length)
        return error_from_errno(errno, "the key to the stand-ins can't be written");
    return NULL;
}

struct error *mapping_file_read_reversed(const char *path, struct pseudonyms *pseudonyms) {
    AUTO(stream) in = NULL;
    struct error *err = stream_open(path, &in);
    if (err)
        return err;
    return error_wrap(read_pairs(in, pseudonyms, true), "%s", path);
}
