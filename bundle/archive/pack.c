/* libarchive writes the tar stream, and ISA-L compresses it, which is several times as fast as libarchive's filter. */
#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#include "base/buffer.h"
#include "base/timestamp.h"
#include "io/gzip.h"
#include "os/fd.h"

struct pack {
    struct archive *tar;
    char *top_folder;
    int64_t time;
    uint64_t size;
    int fd;
    int errnum; /* of the first write that failed, or 0 */
    struct gzip_writer *gzip;
    struct buffer compressed; /* not written yet */
};

static void write_compressed(struct pack *pack) {
    struct bytes output = buffer_bytes(&pack->compressed);
    pack->size += output.length;
    if (!pack->errnum && pack->fd >= 0 && fd_write(pack->fd, output) < output.length)
        pack->errnum = errno;
    buffer_set_length(&pack->compressed, 0);
}

static la_ssize_t write_callback(struct archive *tar, void *context, const void *block, size_t length) {
    (void)tar;
    struct pack *pack = context;
    if (!pack->errnum) {
        gzip_writer_add(pack->gzip, (struct bytes){block, length}, &pack->compressed);
        write_compressed(pack);
    }
    return (la_ssize_t)length;
}

struct pack *pack_new(int fd, const char *top_folder, int64_t time) {
    struct pack *pack = xcalloc(1, sizeof *pack);
    pack->fd = fd;
    if (top_folder)
        pack->top_folder = xstrdup(top_folder);
    pack->time = time;
    pack->gzip = gzip_writer_new(GZIP_FAST);
    pack->tar = alloc_check(archive_write_new());
    archive_write_set_format_pax_restricted(pack->tar);
    archive_write_open(pack->tar, pack, NULL, write_callback, NULL);
    return pack;
}

static struct error *write_error(const struct pack *pack, bool succeeded) {
    if (pack->errnum)
        return error_from_errno(pack->errnum, "the archive can't be written");
    if (succeeded)
        return NULL;
    return error_new("the archive can't be written: %s", archive_error_string(pack->tar));
}

static struct error *add_header(struct pack *pack, const char *name, int64_t time, uint64_t size) {
    struct archive_entry *entry = alloc_check(archive_entry_new());
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, time / SECOND, 0);
    int status = archive_write_header(pack->tar, entry);
    archive_entry_free(entry);
    /* A name that is not text in this locale is stored as bytes, with a warning. */
    return write_error(pack, status >= ARCHIVE_WARN);
}

struct error *pack_add_with_time(struct pack *pack, const char *path, int64_t time, struct stream *content,
                                 uint64_t size) {
    AUTO_BUFFER name = {0};
    if (pack->top_folder)
        buffer_printf(&name, "%s/", pack->top_folder);
    buffer_add_text(&name, path);
    struct error *err = add_header(pack, buffer_text(&name), time, size);
    for (uint64_t left = size; !err && left > 0;) {
        struct bytes chunk = bytes_prefix(stream_chunk(content), left);
        if (chunk.length == 0) {
            err = stream_error(content);
            if (err)
                return error_wrap(err, "%s", path);
            return error_new("%s has shrunk", path);
        }
        err = write_error(pack, archive_write_data(pack->tar, chunk.data, chunk.length) >= 0);
        left -= chunk.length;
    }
    return err;
}

struct error *pack_add(struct pack *pack, const char *path, struct stream *content, uint64_t size) {
    return pack_add_with_time(pack, path, pack->time, content, size);
}

struct error *pack_finish(struct pack *pack) {
    bool closed = archive_write_close(pack->tar) == ARCHIVE_OK;
    gzip_writer_finish(pack->gzip, &pack->compressed);
    write_compressed(pack);
    return write_error(pack, closed);
}

int pack_errnum(const struct pack *pack) {
    return pack->errnum;
}

uint64_t pack_size(const struct pack *pack) {
    return pack->size;
}

void pack_free(struct pack *pack) {
    /* Stop all writes. libarchive pads an unfinished member with zeros, which would look like its content. */
    pack->errnum = ECANCELED;
    archive_write_free(pack->tar);
    gzip_writer_free(pack->gzip);
    buffer_free(&pack->compressed);
    free(pack->top_folder);
    free(pack);
}
