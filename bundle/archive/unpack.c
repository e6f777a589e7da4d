#include "archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/timestamp.h"
#include "io/gzip.h"

enum { TAR_MAGIC_OFFSET = 257, TAR_BLOCK = 512 };

static const struct {
    size_t offset;
    const char *magic;
    int (*support)(struct archive *archive);
} compressions[] = {
    {0, "\x28\xb5\x2f\xfd", archive_read_support_filter_zstd},
    {0, "\x50\x2a\x4d\x18", archive_read_support_filter_zstd}, /* a skippable frame, as pzstd writes first */
    {0, "\3757zXZ", archive_read_support_filter_xz},
    {4, "1AY&SY", archive_read_support_filter_bzip2},
};

struct unpack {
    struct stream *in;
    struct archive *archive;
    struct bytes block; /* data of the current entry that libarchive has returned and we have not */
    int status;         /* of the last header */
    bool input_ended;
    bool lost_headers;
    uint64_t remaining; /* of a tar entry; UINT64_MAX in a zip, so that the checksum after the data is read */
    bool is_special;    /* the entry is a folder or a device in a zip, whose data libarchive does not return */
    la_int64_t stop_at; /* libarchive gets no more input beyond this offset; 0 for no limit */
};

static la_ssize_t read_callback(struct archive *archive, void *state, const void **data) {
    struct unpack *unpack = state;
    if (unpack->stop_at && archive_filter_bytes(archive, 0) > unpack->stop_at)
        return ARCHIVE_FATAL;
    struct bytes chunk = stream_chunk(unpack->in);
    unpack->input_ended = chunk.length == 0;
    *data = chunk.data;
    return (la_ssize_t)chunk.length;
}

static struct unpack *new_reader(struct stream *in) {
    struct unpack *unpack = xmalloc(sizeof *unpack);
    *unpack = (struct unpack){.in = in, .archive = alloc_check(archive_read_new())};
    return unpack;
}

struct unpack *unpack_new(struct stream *in) {
    struct unpack *unpack = new_reader(in);
    archive_read_support_format_tar(unpack->archive);
    archive_read_support_format_zip_streamable(unpack->archive);
    unpack->status = archive_read_open(unpack->archive, unpack, NULL, read_callback, NULL);
    return unpack;
}

void unpack_free(struct unpack *unpack) {
    archive_read_free(unpack->archive);
    free(unpack);
}

/* Reads by blocks, because archive_read_data discards what it has copied when it hits an error. */
static bool read_block(struct unpack *unpack, char *dest, size_t size, size_t *length) {
    while (unpack->block.length == 0) {
        const void *data = NULL;
        size_t block_size = 0;
        la_int64_t offset = 0;
        int status = archive_read_data_block(unpack->archive, &data, &block_size, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF;
        unpack->block = (struct bytes){data, block_size};
    }
    *length = MIN(size, unpack->block.length);
    memcpy(dest, unpack->block.data, *length);
    unpack->block = bytes_skip(unpack->block, *length);
    return true;
}

static struct error *read_entry(void *state, char *dest, size_t size, size_t *length) {
    struct unpack *unpack = state;
    /* A file is complete even if the padding after it is missing. */
    if (unpack->remaining == 0)
        return NULL;
    if (read_block(unpack, dest, size, length)) {
        unpack->remaining -= MIN(*length, unpack->remaining);
        return NULL;
    }
    if (unpack->input_ended)
        return error_new("the archive is cut off inside this file");
    return error_new("its packed data is damaged");
}

struct stream *unpack_content(struct unpack *unpack) {
    static const struct stream_source source = {.read = read_entry};
    return stream_new(&source, unpack);
}

static void entry_from_header(struct archive_entry *header, struct unpack_entry *entry) {
    *entry = (struct unpack_entry){
        .path = archive_entry_pathname(header),
        .size = (uint64_t)MAX(archive_entry_size(header), 0),
        .regular = archive_entry_filetype(header) == AE_IFREG && !archive_entry_hardlink(header),
        .folder = archive_entry_filetype(header) == AE_IFDIR,
        .encrypted = archive_entry_is_encrypted(header),
    };
    if (!entry->path)
        entry->path = archive_entry_pathname_utf8(header);
    if (!entry->path)
        entry->path = "unnamed";
    time_t mtime = archive_entry_mtime(header);
    if (mtime > 0 && mtime < INT64_MAX / SECOND)
        entry->modified = mtime * SECOND;
}

/* To skip an entry, libarchive may inflate it where no limit can count the bytes. So one that should be empty must be.
 */
static void skip_special_entry(struct unpack *unpack) {
    enum { EMPTY_ENTRY_BYTES = 64 };
    unpack->stop_at = archive_filter_bytes(unpack->archive, 0) + EMPTY_ENTRY_BYTES;
    int status = archive_read_data_skip(unpack->archive);
    if (status == ARCHIVE_FATAL || archive_filter_bytes(unpack->archive, 0) > unpack->stop_at)
        unpack->status = ARCHIVE_FATAL;
    unpack->stop_at = 0;
    unpack->is_special = false;
}

bool unpack_next(struct unpack *unpack, struct unpack_entry *entry) {
    unpack->block.length = 0;
    if (unpack->is_special)
        skip_special_entry(unpack);
    while (unpack->status != ARCHIVE_EOF && unpack->status != ARCHIVE_FATAL) {
        struct archive_entry *header = NULL;
        unpack->status = archive_read_next_header(unpack->archive, &header);
        if (unpack->status == ARCHIVE_RETRY || unpack->status == ARCHIVE_FAILED)
            unpack->lost_headers = true;
        if (unpack->status == ARCHIVE_OK || unpack->status == ARCHIVE_WARN) {
            entry_from_header(header, entry);
            entry->compressed = (archive_format(unpack->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
            unpack->remaining = entry->compressed ? UINT64_MAX : entry->size;
            unpack->is_special = entry->compressed && !entry->regular;
            return true;
        }
    }
    return false;
}

struct error *unpack_finish(struct unpack *unpack) {
    if (unpack->status == ARCHIVE_EOF)
        stream_drain(unpack->in); /* to verify the checksum at the end of the compressed data */
    struct error *err = stream_error(unpack->in);
    if (err)
        return err;
    if (unpack->status != ARCHIVE_EOF)
        return error_new(unpack->input_ended ? "the archive is cut off" : "the archive is damaged");
    if (unpack->lost_headers)
        return error_new("a part of the archive is damaged");
    return NULL;
}

bool unpack_is_archive(struct stream *in) {
    /* Both include their terminating NUL. */
    static const struct bytes posix_magic = {"ustar", 6};
    static const struct bytes gnu_magic = {"ustar  ", 8};
    struct bytes head = stream_peek(in, TAR_BLOCK);
    struct bytes magic = bytes_skip(head, TAR_MAGIC_OFFSET);
    bool is_tar = bytes_equal(bytes_prefix(magic, posix_magic.length), posix_magic) ||
                  bytes_equal(bytes_prefix(magic, gnu_magic.length), gnu_magic);
    bool is_zip = bytes_starts_with(head, "PK\3\4") || bytes_starts_with(head, "PK\5\6");
    return is_tar || is_zip;
}

static struct error *read_decompressed(void *state, char *dest, size_t size, size_t *length) {
    struct unpack *unpack = state;
    if (unpack->status == ARCHIVE_EOF)
        return NULL;
    if (unpack->status == ARCHIVE_OK && read_block(unpack, dest, size, length))
        return NULL;
    struct error *err = stream_error(unpack->in);
    if (err)
        return err;
    return error_new("the compressed data is %s", unpack->input_ended ? "cut off" : "damaged");
}

static void close_decompressed(void *unpack) {
    unpack_free(unpack);
}

static struct stream *decompress(struct stream *in, int (*support)(struct archive *archive)) {
    static const struct stream_source source = {.read = read_decompressed, .close = close_decompressed};
    struct unpack *unpack = new_reader(in);
    struct archive_entry *header = NULL;
    archive_read_support_format_raw(unpack->archive);
    archive_read_support_format_empty(unpack->archive);
    /* Anything but ARCHIVE_OK means that libarchive would run another program for it. */
    unpack->status = support(unpack->archive);
    if (unpack->status == ARCHIVE_OK)
        unpack->status = archive_read_open(unpack->archive, unpack, NULL, read_callback, NULL);
    if (unpack->status == ARCHIVE_OK)
        unpack->status = archive_read_next_header(unpack->archive, &header);
    return stream_new(&source, unpack);
}

struct stream *unpack_decompress(struct stream *in) {
    struct bytes head = stream_peek(in, TAR_BLOCK);
    if (gzip_has_magic(head))
        return gzip_inflate(in);
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (bytes_starts_with(bytes_skip(head, compressions[i].offset), compressions[i].magic))
            return decompress(in, compressions[i].support);
    return NULL;
}
