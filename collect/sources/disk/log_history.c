#include "sources/disk/log_history.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "archive/unpack.h"
#include "base/timestamp.h"
#include "formats/log/log_parser.h"
#include "os/fd.h"
#include "paths/safe_open.h"

enum {
    BLOCK_BYTES = 64 << 10,
    MAX_SCAN_BYTES = 4 * BLOCK_BYTES, /* in search of one line with a timestamp */
    ASSUMED_COMPRESSION_RATIO = 10,
};

struct rotated_file {
    int fd;
    int64_t modified;
    off_t start; /* where reading starts */
    char *path;
};

struct log_history {
    int64_t since;
    int64_t zone_offset;            /* as the live file shows it; it is used for the compressed files */
    VEC(struct rotated_file) files; /* newest first; the last one is being read */
    struct stream *raw, *inflated;
    bool is_skipping; /* the lines of a compressed file that are older than `since` */
    struct buffer lines;
    char *gap;
};

/* A line with a timestamp. Its time is 0 if none was found. */
struct dated_line {
    int64_t time;
    off_t offset;
};

static struct bytes read_block(int fd, off_t offset, char buffer[BLOCK_BYTES]) {
    ssize_t length = pread(fd, buffer, BLOCK_BYTES, offset);
    return (struct bytes){buffer, (size_t)MAX(length, 0)};
}

off_t log_history_line_start(int fd, off_t offset) {
    char buffer[BLOCK_BYTES];
    off_t start = MAX(offset - BLOCK_BYTES, 0);
    struct bytes before = bytes_prefix(read_block(fd, start, buffer), (size_t)(offset - start));
    ptrdiff_t newline = bytes_find_last(before, '\n');
    if (newline >= 0)
        return start + newline + 1;
    return start == 0 ? 0 : offset;
}

/* Returns 0 if the line has no timestamp. `mtime` supplies the year, for formats without one. */
static int64_t line_time(struct bytes text, int64_t mtime) {
    struct log_parser parser = {.file_mtime = mtime};
    struct log_line line;
    int64_t time = log_parser_line(&parser, text, &line) ? line.time : 0;
    log_parser_free(&parser);
    return time;
}

/* Scans the lines in [start, end) for the first whose time is `since` or later. */
static struct dated_line find_dated_line(int fd, off_t start, off_t end, int64_t mtime, int64_t since) {
    char buffer[BLOCK_BYTES];
    off_t offset = log_history_line_start(fd, start);
    while (offset < end) {
        struct bytes block = read_block(fd, offset, buffer);
        ptrdiff_t last_newline = bytes_find_last(block, '\n');
        if (last_newline >= 0)
            block.length = (size_t)last_newline + 1;
        if (block.length == 0)
            break;
        off_t block_end = offset + (off_t)block.length;
        while (block.length && offset < end) {
            int64_t time = line_time(bytes_cut(&block, '\n'), mtime);
            if (time && time >= since)
                return (struct dated_line){time, offset};
            offset = block_end - (off_t)block.length;
        }
    }
    return (struct dated_line){0};
}

/* Timestamps without a zone are parsed as UTC, but most loggers write local time. The last line shows which it is,
 * because it was written at the file's modification time. Returns how far the parsed times are ahead. */
static int64_t detect_zone_offset(int fd, off_t size, int64_t mtime) {
    time_t seconds = mtime / SECOND;
    struct tm local;
    localtime_r(&seconds, &local);
    int64_t offset = local.tm_gmtoff * SECOND;
    if (offset == 0)
        return 0;
    int64_t last = 0;
    for (off_t distance = 256; !last && distance <= MAX_SCAN_BYTES; distance *= 4)
        last = find_dated_line(fd, MAX(size - distance, 0), size, mtime + offset, 0).time;
    bool is_local_time = last && llabs(last - mtime - offset) < llabs(last - mtime);
    return is_local_time ? offset : 0;
}

off_t log_history_find(int fd, int64_t since) {
    struct stat status;
    if (fstat(fd, &status) != 0)
        return 0;
    int64_t mtime = (status.st_mtime + 1) * SECOND;
    if (mtime <= since)
        return log_history_line_start(fd, status.st_size);
    int64_t zone_offset = detect_zone_offset(fd, status.st_size, mtime);
    since += zone_offset;
    mtime += zone_offset;

    /* A stretch without timestamps, such as a goroutine dump, counts as recent: too much is better than too little. */
    off_t low = 0;
    off_t high = status.st_size;
    while (high - low > BLOCK_BYTES) {
        off_t middle = low + (high - low) / 2;
        int64_t time = find_dated_line(fd, middle, MIN(high, middle + MAX_SCAN_BYTES), mtime, 0).time;
        if (time && time < since)
            low = middle;
        else
            high = middle;
    }
    off_t end = MIN(status.st_size, high + MAX_SCAN_BYTES);
    bool has_timestamps = find_dated_line(fd, low, end, mtime, 0).time != 0;
    if (!has_timestamps)
        return log_history_line_start(fd, low);
    struct dated_line first = find_dated_line(fd, low, end, mtime, since);
    if (first.time)
        return first.offset;
    return log_history_line_start(fd, end);
}

static void add_glob_literal(struct buffer *pattern, struct bytes text) {
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("*?[\\", text.data[i]))
            buffer_add_byte(pattern, '\\');
        buffer_add_byte(pattern, text.data[i]);
    }
}

static void glob_rotated_files(struct bytes path, glob_t *found) {
    /* app.log.1 and app.log-20260301.gz, as logrotate names them. */
    AUTO_BUFFER pattern = {0};
    add_glob_literal(&pattern, path);
    buffer_add_text(&pattern, "[.-][0-9]*");
    glob(pattern.data, 0, NULL, found);

    /* app-1772359200.log, as Consul and lumberjack do. */
    struct bytes name = bytes_base_name(path);
    ptrdiff_t dot = bytes_find_last(name, '.');
    if (dot <= 0)
        return;
    size_t stem_length = path.length - name.length + (size_t)dot;
    buffer_set_length(&pattern, 0);
    add_glob_literal(&pattern, bytes_prefix(path, stem_length));
    buffer_add_text(&pattern, "-[12][0-9][0-9][0-9][0-9-][0-9][0-9][0-9-]*");
    add_glob_literal(&pattern, bytes_skip(path, stem_length));
    buffer_add_text(&pattern, "*");
    glob(pattern.data, GLOB_APPEND, NULL, found);
}

static void record_gap(struct log_history *history, const char *path, const char *reason) {
    if (!history->gap)
        history->gap = xasprintf("%s: %s", path, reason);
}

static void add_file(struct log_history *history, const char *path) {
    /* Symlinks are skipped: one may point to the live file, or to anything if other users can write to the folder. */
    struct stat status;
    AUTO_CLOSE int path_fd = safe_open_path((struct safe_open_options){.no_follow = true}, path, &status);
    if (path_fd < 0 || !S_ISREG(status.st_mode) || (status.st_mtime + 1) * SECOND <= history->since)
        return;
    int fd = safe_open_reopen(fd_take(&path_fd), path);
    if (fd < 0) {
        record_gap(history, path, "it can't be opened");
        return;
    }
    int64_t modified = status.st_mtime * SECOND + status.st_mtim.tv_nsec;
    vec_push(&history->files, (struct rotated_file){.fd = fd, .modified = modified, .path = xstrdup(path)});
}

static int compare_newest_first(const void *left, const void *right) {
    const struct rotated_file *a = left, *b = right;
    if (a->modified != b->modified)
        return COMPARE(b->modified, a->modified);
    return strverscmp(a->path, b->path);
}

static void close_oldest(struct log_history *history) {
    stream_cleanup(&history->inflated);
    stream_cleanup(&history->raw);
    history->inflated = NULL;
    history->raw = NULL;
    struct rotated_file *file = vec_last(&history->files);
    close(file->fd);
    free(file->path);
    history->files.count--;
}

static bool is_compressed(int fd) {
    AUTO(stream) raw = stream_from_fd(fd);
    AUTO(stream) inflated = unpack_decompress(raw);
    return inflated != NULL;
}

/* Sets where each file is read from, and closes the oldest ones if they exceed `max_bytes`. */
static void apply_limit(struct log_history *history, uint64_t max_bytes) {
    uint64_t remaining = max_bytes;
    size_t kept = 0;
    vec_each(file, &history->files) {
        bool compressed = is_compressed(file->fd);
        off_t size = lseek(file->fd, 0, SEEK_END);
        uint64_t needed = (uint64_t)size * ASSUMED_COMPRESSION_RATIO;
        if (!compressed) {
            file->start = log_history_find(file->fd, history->since);
            needed = (uint64_t)(size - file->start);
        }
        if (needed > remaining) {
            record_gap(history, file->path, "the limit was reached");
            if (!compressed && remaining > 0) {
                file->start = log_history_line_start(file->fd, size - (off_t)remaining);
                kept++;
            }
            break;
        }
        remaining -= needed;
        kept++;
    }
    while (history->files.count > kept)
        close_oldest(history);
}

struct log_history *log_history_open(const char *path, int fd, int64_t since, uint64_t max_bytes) {
    struct log_history *history = xcalloc(1, sizeof *history);
    history->since = since;
    struct stat status;
    if (fstat(fd, &status) == 0)
        history->zone_offset = detect_zone_offset(fd, status.st_size, status.st_mtime * SECOND);
    glob_t found = {0};
    glob_rotated_files(bytes_of(path), &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_file(history, found.gl_pathv[i]);
    globfree(&found);
    vec_sort(&history->files, compare_newest_first);
    apply_limit(history, max_bytes);
    return history;
}

void log_history_free(struct log_history *history) {
    if (!history)
        return;
    while (history->files.count)
        close_oldest(history);
    vec_free(&history->files);
    buffer_free(&history->lines);
    free(history->gap);
    free(history);
}

static void start_reading(struct log_history *history, const struct rotated_file *file) {
    lseek(file->fd, file->start, SEEK_SET);
    history->raw = stream_from_fd(file->fd);
    if (file->start == 0)
        history->inflated = unpack_decompress(history->raw);
    history->is_skipping = false;
}

/* In a compressed file, timestamps are checked through the first block, and after that until a line is new enough. */
static void update_skipping(struct log_history *history, const struct rotated_file *file, struct bytes line) {
    if (!history->inflated)
        return;
    if (!history->is_skipping && stream_offset(history->inflated) > BLOCK_BYTES)
        return;
    int64_t time = line_time(line, file->modified);
    if (time)
        history->is_skipping = time < history->since + history->zone_offset;
}

bool log_history_next(struct log_history *history, struct bytes *lines) {
    if (!history->files.count)
        return false;
    const struct rotated_file *file = vec_last(&history->files);
    if (!history->raw)
        start_reading(history, file);
    struct stream *in = history->inflated ? history->inflated : history->raw;
    buffer_set_length(&history->lines, 0);
    uint64_t block_end = stream_offset(in) + BLOCK_BYTES;
    while (stream_offset(in) < block_end) {
        struct bytes line;
        if (!stream_line(in, &line)) {
            AUTO(error) err = stream_error(in);
            if (err)
                record_gap(history, file->path, error_message(err));
            close_oldest(history);
            break;
        }
        update_skipping(history, file, line);
        if (!history->is_skipping) {
            buffer_add(&history->lines, line);
            buffer_add_byte(&history->lines, '\n');
        }
    }
    *lines = buffer_bytes(&history->lines);
    return true;
}

const char *log_history_gap(const struct log_history *history) {
    return history->gap;
}
