#include "archive/unpack.h"

#include <archive.h>
#include <archive_entry.h>

#include "base/timestamp.h"
#include "io/gzip.h"

enum { TAR_MAGIC_AT = 257, TAR_BLOCK = 512 };

static const struct {
    size_t at;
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
    struct bytes block; /* of the present entry, not yet handed on */
    int status;         /* of the last header */
    bool drained;       /* `in` had no more to give */
    bool lost_headers;
    uint64_t due;       /* of the present entry, in a tar file; in a zip, whose checksum follows, more than can come */
    bool hollow;        /* the present entry is a zip's folder or device, whose data libarchive hands to nobody */
    la_int64_t stop_at; /* no more is given to libarchive once it has taken this much; 0: none */
};

static la_ssize_t pull(struct archive *archive, void *state, const void **data) {
    struct unpack *unpack = state;
    if (unpack->stop_at && archive_filter_bytes(archive, 0) > unpack->stop_at)
        return ARCHIVE_FATAL;
    struct bytes chunk = stream_chunk(unpack->in);
    unpack->drained = chunk.length == 0;
    *data = chunk.data;
    return (la_ssize_t)chunk.length;
}

static struct unpack *prepare(struct stream *in) {
    struct unpack *unpack = xmalloc(sizeof *unpack);
    *unpack = (struct unpack){.in = in, .archive = alloc_check(archive_read_new())};
    return unpack;
}

struct unpack *unpack_new(struct stream *in) {
    struct unpack *unpack = prepare(in);
    archive_read_support_format_tar(unpack->archive);
    archive_read_support_format_zip_streamable(unpack->archive);
    unpack->status = archive_read_open(unpack->archive, unpack, NULL, pull, NULL);
    return unpack;
}

void unpack_free(struct unpack *unpack) {
    archive_read_free(unpack->archive);
    free(unpack);
}

/* Goes by blocks, because archive_read_data drops what it has copied when it meets an error. */
static bool read_block(struct unpack *unpack, char *into, size_t room, size_t *length) {
    while (unpack->block.length == 0) {
        const void *data = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int status = archive_read_data_block(unpack->archive, &data, &size, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF;
        unpack->block = (struct bytes){data, size};
    }
    *length = MIN(room, unpack->block.length);
    memcpy(into, unpack->block.data, *length);
    unpack->block = bytes_skip(unpack->block, *length);
    return true;
}

static struct error *read_entry(void *state, char *into, size_t room, size_t *length) {
    struct unpack *unpack = state;
    /* A file is whole even where the padding after it is not. */
    if (unpack->due == 0 || read_block(unpack, into, room, length)) {
        unpack->due -= MIN(*length, unpack->due);
        return NULL;
    }
    return error_new(unpack->drained ? "the archive is cut off inside this file" : "its packed data is damaged");
}

struct stream *unpack_content(struct unpack *unpack) {
    static const struct stream_source source = {.read = read_entry};
    return stream_new(&source, unpack);
}

static void describe(struct archive_entry *header, struct unpack_entry *entry) {
    const char *path = archive_entry_pathname(header);
    path = path ? path : archive_entry_pathname_utf8(header);
    time_t modified = archive_entry_mtime(header);
    *entry = (struct unpack_entry){
        .path = path ? path : "unnamed",
        .size = (uint64_t)MAX(archive_entry_size(header), 0),
        .modified = modified > 0 && modified < INT64_MAX / SECOND ? modified * SECOND : 0,
        .regular = archive_entry_filetype(header) == AE_IFREG && !archive_entry_hardlink(header),
        .folder = archive_entry_filetype(header) == AE_IFDIR,
        .encrypted = archive_entry_is_encrypted(header),
    };
}

/* Skipping may inflate, out of any meter's sight. So an entry that should be empty has to be. */
static void skip_hollow_entry(struct unpack *unpack) {
    enum { EMPTY_ENTRY_BYTES = 64 };
    unpack->stop_at = archive_filter_bytes(unpack->archive, 0) + EMPTY_ENTRY_BYTES;
    if (archive_read_data_skip(unpack->archive) == ARCHIVE_FATAL ||
        archive_filter_bytes(unpack->archive, 0) > unpack->stop_at)
        unpack->status = ARCHIVE_FATAL;
    unpack->stop_at = 0;
    unpack->hollow = false;
}

bool unpack_next(struct unpack *unpack, struct unpack_entry *entry) {
    unpack->block.length = 0;
    if (unpack->hollow)
        skip_hollow_entry(unpack);
    while (unpack->status != ARCHIVE_EOF && unpack->status != ARCHIVE_FATAL) {
        struct archive_entry *header = NULL;
        unpack->status = archive_read_next_header(unpack->archive, &header);
        unpack->lost_headers |= unpack->status == ARCHIVE_RETRY || unpack->status == ARCHIVE_FAILED;
        if (unpack->status == ARCHIVE_OK || unpack->status == ARCHIVE_WARN) {
            describe(header, entry);
            entry->compressed = (archive_format(unpack->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
            unpack->due = entry->compressed ? UINT64_MAX : entry->size;
            unpack->hollow = entry->compressed && !entry->regular;
            return true;
        }
    }
    return false;
}

struct error *unpack_finish(struct unpack *unpack) {
    if (unpack->status == ARCHIVE_EOF)
        stream_drain(unpack->in); /* a checksum comes last */
    struct error *err = stream_error(unpack->in);
    if (err)
        return err;
    if (unpack->status != ARCHIVE_EOF)
        return error_new(unpack->drained ? "the archive is cut off" : "the archive is damaged");
    return unpack->lost_headers ? error_new("a part of the archive is damaged") : NULL;
}

bool unpack_is_archive(struct stream *in) {
    struct bytes head = stream_peek(in, TAR_BLOCK);
    struct bytes magic = bytes_prefix(bytes_skip(head, TAR_MAGIC_AT), 6);
    bool tar = bytes_equal(magic, (struct bytes){"ustar", 6}) ||
               bytes_equal(bytes_prefix(bytes_skip(head, TAR_MAGIC_AT), 8), (struct bytes){"ustar  ", 8});
    return tar || bytes_starts_with(head, "PK\3\4") || bytes_starts_with(head, "PK\5\6");
}

static struct error *read_decompressed(void *state, char *into, size_t room, size_t *length) {
    struct unpack *unpack = state;
    if (unpack->status == ARCHIVE_EOF || (unpack->status == ARCHIVE_OK && read_block(unpack, into, room, length)))
        return NULL;
    struct error *err = stream_error(unpack->in);
    return err ? err : error_new("the compressed data is %s", unpack->drained ? "cut off" : "damaged");
}

static void close_decompressed(void *unpack) {
    unpack_free(unpack);
}

static struct stream *decompress(struct stream *in, int (*support)(struct archive *archive)) {
    static const struct stream_source source = {.read = read_decompressed, .close = close_decompressed};
    struct unpack *unpack = prepare(in);
    struct archive_entry *header = NULL;
    archive_read_support_format_raw(unpack->archive);
    archive_read_support_format_empty(unpack->archive);
    /* Anything but ARCHIVE_OK means that libarchive would run another program for it. */
    unpack->status = support(unpack->archive);
    if (unpack->status == ARCHIVE_OK)
        unpack->status = archive_read_open(unpack->archive, unpack, NULL, pull, NULL);
    if (unpack->status == ARCHIVE_OK)
        unpack->status = archive_read_next_header(unpack->archive, &header);
    return stream_new(&source, unpack);
}

struct stream *unpack_decompress(struct stream *in) {
    struct bytes head = stream_peek(in, TAR_BLOCK);
    if (gzip_has_magic(head))
        return gzip_inflate(in);
    for (size_t i = 0; i < COUNT_OF(compressions); i++)
        if (bytes_starts_with(bytes_skip(head, compressions[i].at), compressions[i].magic))
            return decompress(in, compressions[i].support);
    return NULL;
}
