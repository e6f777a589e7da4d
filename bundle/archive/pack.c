/* libarchive writes the tar stream, and ISA-L compresses it, which is several times as fast as libarchive's filter. */
#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>

#include "base/buffer.h"
#include "base/timestamp.h"
#include "os/fd.h"

struct pack {
    struct archive *tar;
    char *top_folder;
    int64_t time;
    uint64_t size;
    int fd;
    int errnum; /* of the first write that failed, or 0 */
    struct isal_zstream isal;
    uint8_t workspace[ISAL_DEF_LVL2_DEFAULT];
    uint8_t output[64 << 10];
};

static bool has_more_output(const struct isal_zstream *isal) {
    if (isal->end_of_stream)
        return isal->internal_state.state != ZSTATE_END;
    return isal->avail_in > 0;
}

static void compress_and_write(struct pack *pack, struct bytes data, bool is_last) {
    struct isal_zstream *isal = &pack->isal;
    isal->next_in = (uint8_t *)data.data;
    isal->avail_in = (uint32_t)data.length;
    isal->end_of_stream = is_last;
    while (!pack->errnum && has_more_output(isal)) {
        isal->next_out = pack->output;
        isal->avail_out = sizeof pack->output;
        isal_deflate(isal);
        struct bytes output = {(const char *)pack->output, sizeof pack->output - isal->avail_out};
        pack->size += output.length;
        if (pack->fd >= 0 && fd_write(pack->fd, output) < output.length)
            pack->errnum = errno;
    }
}

static la_ssize_t write_callback(struct archive *tar, void *context, const void *block, size_t length) {
    (void)tar;
    compress_and_write(context, (struct bytes){block, length}, false);
    return (la_ssize_t)length;
}

struct pack *pack_new(int fd, const char *top_folder, int64_t time) {
    struct pack *pack = xcalloc(1, sizeof *pack);
    pack->fd = fd;
    if (top_folder)
        pack->top_folder = xstrdup(top_folder);
    pack->time = time;
    isal_deflate_init(&pack->isal);
    pack->isal.gzip_flag = IGZIP_GZIP;
    pack->isal.level = 2;
    pack->isal.level_buf = pack->workspace;
    pack->isal.level_buf_size = sizeof pack->workspace;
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
    compress_and_write(pack, bytes_of(""), true);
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
    free(pack->top_folder);
    free(pack);
}
