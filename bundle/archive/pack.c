/* libarchive makes the tar stream, and ISA-L deflates it: several times as fast as libarchive's own filter. */
#include "archive/pack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <isa-l/igzip_lib.h>

#include "base/timestamp.h"
#include "os/fd.h"

struct pack {
    struct archive *tar;
    char *top_folder;
    int64_t time;
    uint64_t size;
    int descriptor;
    int failure; /* the errno of the first write that failed */
    struct isal_zstream isal;
    uint8_t workspace[ISAL_DEF_LVL2_DEFAULT];
    uint8_t packed[64 << 10];
};

static void deflate_out(struct pack *pack, struct bytes plain, bool last) {
    struct isal_zstream *isal = &pack->isal;
    isal->next_in = (uint8_t *)plain.data;
    isal->avail_in = (uint32_t)plain.length;
    isal->end_of_stream = last;
    while (!pack->failure && (last ? isal->internal_state.state != ZSTATE_END : isal->avail_in > 0)) {
        isal->next_out = pack->packed;
        isal->avail_out = sizeof pack->packed;
        isal_deflate(isal);
        struct bytes packed = {(const char *)pack->packed, sizeof pack->packed - isal->avail_out};
        pack->size += packed.length;
        if (pack->descriptor >= 0 && fd_write(pack->descriptor, packed) < packed.length)
            pack->failure = errno;
    }
}

static la_ssize_t take_block(struct archive *tar, void *context, const void *block, size_t length) {
    (void)tar;
    deflate_out(context, (struct bytes){block, length}, false);
    return (la_ssize_t)length;
}

struct pack *pack_new(int descriptor, const char *top_folder, int64_t time) {
    struct pack *pack = xcalloc(1, sizeof *pack);
    pack->descriptor = descriptor;
    pack->top_folder = xstrdup(top_folder);
    pack->time = time;
    isal_deflate_init(&pack->isal);
    pack->isal.gzip_flag = IGZIP_GZIP;
    pack->isal.level = 2;
    pack->isal.level_buf = pack->workspace;
    pack->isal.level_buf_size = sizeof pack->workspace;
    pack->tar = alloc_check(archive_write_new());
    archive_write_set_format_pax_restricted(pack->tar);
    archive_write_open(pack->tar, pack, NULL, take_block, NULL);
    return pack;
}

static struct error *check(const struct pack *pack, bool succeeded) {
    if (pack->failure)
        return error_from_errno(pack->failure, "the archive can't be written");
    return succeeded ? NULL : error_new("the archive can't be written: %s", archive_error_string(pack->tar));
}

static struct error *add_header(struct pack *pack, const char *path, uint64_t size) {
    AUTO_FREE char *name = xasprintf("%s/%s", pack->top_folder, path);
    struct archive_entry *entry = alloc_check(archive_entry_new());
    archive_entry_copy_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_entry_set_mtime(entry, pack->time / SECOND, 0);
    int status = archive_write_header(pack->tar, entry);
    archive_entry_free(entry);
    /* A name that is not text in this locale is stored as bytes, with a warning. */
    return check(pack, status >= ARCHIVE_WARN);
}

struct error *pack_add(struct pack *pack, const char *path, struct stream *content, uint64_t size) {
    struct error *err = add_header(pack, path, size);
    for (uint64_t left = size; !err && left > 0;) {
        struct bytes chunk = bytes_prefix(stream_chunk(content), left);
        if (chunk.length == 0)
            return (err = stream_error(content)) ? error_wrap(err, "%s", path) : error_new("%s has shrunk", path);
        err = check(pack, archive_write_data(pack->tar, chunk.data, chunk.length) >= 0);
        left -= chunk.length;
    }
    return err;
}

struct error *pack_finish(struct pack *pack) {
    bool closed = archive_write_close(pack->tar) == ARCHIVE_OK;
    deflate_out(pack, bytes_of(""), true);
    return check(pack, closed);
}

uint64_t pack_size(const struct pack *pack) {
    return pack->size;
}

void pack_free(struct pack *pack) {
    /* libarchive would pad out an unfinished member, which must not pass for its content. */
    pack->failure = ECANCELED;
    archive_write_free(pack->tar);
    free(pack->top_folder);
    free(pack);
}
