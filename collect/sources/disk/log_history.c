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

enum { WINDOW = 64 << 10, DEFAULT_COMPRESSION = 10 };

struct rotated_file {
    int descriptor;
    int64_t modified;
    off_t start;
    char *path;
};

struct log_history {
    int64_t since;
    int64_t zone;                   /* as the live file shows it, for those that are compressed */
    VEC(struct rotated_file) files; /* newest first; the last is being read */
    struct stream *raw, *inflated;
    bool skipping; /* a compressed file can't be searched, so its older lines are read and dropped */
    struct buffer lines;
    char *gap;
};

static struct bytes read_at(int descriptor, off_t offset, char *room) {
    ssize_t length = pread(descriptor, room, WINDOW, offset);
    return (struct bytes){room, (size_t)MAX(length, 0)};
}

off_t log_history_line_start(int descriptor, off_t offset) {
    char room[WINDOW];
    off_t from = MAX(offset - WINDOW, 0);
    ptrdiff_t end = bytes_find_last(bytes_prefix(read_at(descriptor, from, room), (size_t)(offset - from)), '\n');
    return end >= 0 || from == 0 ? from + end + 1 : offset;
}

static int64_t time_of(struct bytes text, int64_t written) {
    struct log_parser parser = {.file_mtime = written};
    struct log_line line;
    int64_t time = log_parser_line(&parser, text, &line) ? line.time : 0;
    log_parser_free(&parser);
    return time;
}

/* The first line in [from, before) whose time is `since` or later: its time, or 0, and in `start` its place. */
static int64_t find_dated(int descriptor, off_t from, off_t before, int64_t written, int64_t since, off_t *start) {
    char room[WINDOW];
    for (off_t at = log_history_line_start(descriptor, from); at < before;) {
        struct bytes rest = read_at(descriptor, at, room);
        ptrdiff_t last_end = bytes_find_last(rest, '\n');
        rest.length = last_end < 0 ? rest.length : (size_t)last_end + 1;
        if (rest.length == 0)
            break;
        for (off_t end = at + (off_t)rest.length; rest.length && at < before; at = end - (off_t)rest.length) {
            int64_t time = time_of(bytes_cut(&rest, '\n'), written);
            if (time && time >= since) {
                *start = at;
                return time;
            }
        }
    }
    return 0;
}

/* Lines without a zone are read as UTC, though most loggers mean local time. The last line tells: it was written
 * when the file last was. */
static int64_t zone_error(int descriptor, off_t size, int64_t written) {
    struct tm local;
    localtime_r(&(time_t){written / SECOND}, &local);
    int64_t zone = local.tm_gmtoff * SECOND, last = 0;
    for (off_t reach = 256, start = 0; zone && !last && reach <= 4 * WINDOW; reach *= 4)
        last = find_dated(descriptor, MAX(size - reach, 0), size, written + zone, 0, &start);
    return last && llabs(last - written - zone) < llabs(last - written) ? zone : 0;
}

off_t log_history_find(int descriptor, int64_t since) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return 0;
    int64_t written = (status.st_mtime + 1) * SECOND, zone = zone_error(descriptor, status.st_size, written);
    off_t low = 0, high = status.st_size, start = 0;
    if (written <= since)
        return log_history_line_start(descriptor, high);
    since += zone;
    written += zone;
    /* A stretch without times, such as a goroutine dump, counts as recent: too much is better than too little. */
    while (high - low > WINDOW) {
        off_t middle = low + (high - low) / 2;
        int64_t time = find_dated(descriptor, middle, MIN(high, middle + 4 * WINDOW), written, 0, &start);
        *(time && time < since ? &low : &high) = middle;
    }
    off_t before = MIN(status.st_size, high + 4 * WINDOW), old = 0;
    if (!find_dated(descriptor, low, before, written, 0, &old))
        return log_history_line_start(descriptor, low);
    return find_dated(descriptor, low, before, written, since, &start) ? start
                                                                       : log_history_line_start(descriptor, before);
}

static void add_escaped(struct buffer *pattern, struct bytes text) {
    for (size_t i = 0; i < text.length; i++) {
        if (strchr("*?[\\", text.data[i]))
            buffer_add_byte(pattern, '\\');
        buffer_add_byte(pattern, text.data[i]);
    }
}

/* app.log.1 and app.log-20260301.gz, as logrotate names them; app-1772359200.log, as Consul and lumberjack do. */
static void find_rotated(const char *path, glob_t *found) {
    struct bytes whole = bytes_of(path), name = bytes_base_name(whole);
    ptrdiff_t dot = bytes_find_last(name, '.');
    size_t stem = dot > 0 ? whole.length - name.length + (size_t)dot : whole.length;
    AUTO_BUFFER pattern = {0};
    add_escaped(&pattern, whole);
    buffer_add_text(&pattern, "[.-][0-9]*");
    glob(pattern.data, 0, NULL, found);
    if (stem == whole.length)
        return;
    buffer_set_length(&pattern, 0);
    add_escaped(&pattern, bytes_prefix(whole, stem));
    buffer_add_text(&pattern, "-[12][0-9][0-9][0-9][0-9-][0-9][0-9][0-9-]*");
    add_escaped(&pattern, bytes_skip(whole, stem));
    buffer_add_text(&pattern, "*");
    glob(pattern.data, GLOB_APPEND, NULL, found);
}

static void note_gap(struct log_history *past, const char *path, const char *reason) {
    if (!past->gap)
        past->gap = xasprintf("%s: %s", path, reason);
}

static void add_file(struct log_history *past, const char *path) {
    struct stat status;
    /* A link may stand in for the live file, and a folder that others write to may hold a link to anything. */
    AUTO_CLOSE int place = safe_open_path((struct safe_open_options){.no_follow = true}, path, &status);
    if (place < 0 || !S_ISREG(status.st_mode) || (status.st_mtime + 1) * SECOND <= past->since)
        return;
    struct rotated_file file = {.descriptor = safe_open_reopen(fd_take(&place), path),
                                .modified = status.st_mtime * SECOND + status.st_mtim.tv_nsec};
    if (file.descriptor < 0) {
        note_gap(past, path, "it can't be opened");
        return;
    }
    file.path = xstrdup(path);
    vec_push(&past->files, file);
}

static int newest_first(const void *left, const void *right) {
    const struct rotated_file *a = left, *b = right;
    return a->modified != b->modified ? COMPARE(b->modified, a->modified) : strverscmp(a->path, b->path);
}

static void drop_last(struct log_history *past) {
    stream_cleanup(&past->inflated);
    stream_cleanup(&past->raw);
    past->inflated = past->raw = NULL;
    close(vec_last(&past->files)->descriptor);
    free(vec_last(&past->files)->path);
    past->files.count--;
}

static bool is_compressed(int descriptor) {
    AUTO(stream) raw = stream_from_fd(descriptor);
    AUTO(stream) inflated = unpack_decompress(raw);
    return inflated != NULL;
}

/* Sets where each file is read from, and drops those that there is no room for. */
static void fit(struct log_history *past, uint64_t room) {
    size_t kept = 0;
    vec_each(file, &past->files) {
        bool compressed = is_compressed(file->descriptor);
        off_t size = lseek(file->descriptor, 0, SEEK_END);
        file->start = compressed ? 0 : log_history_find(file->descriptor, past->since);
        uint64_t needed = (uint64_t)(size - file->start) * (compressed ? DEFAULT_COMPRESSION : 1);
        if (needed > room) {
            note_gap(past, file->path, "the limit was reached");
            file->start = log_history_line_start(file->descriptor, size - (off_t)room);
            kept += !compressed && room;
            break;
        }
        room -= needed;
        kept++;
    }
    while (past->files.count > kept)
        drop_last(past);
}

struct log_history *log_history_open(const char *path, int descriptor, int64_t since, uint64_t room) {
    struct log_history *past = xcalloc(1, sizeof *past);
    past->since = since;
    struct stat status;
    if (fstat(descriptor, &status) == 0)
        past->zone = zone_error(descriptor, status.st_size, status.st_mtime * SECOND);
    glob_t found = {0};
    find_rotated(path, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        add_file(past, found.gl_pathv[i]);
    globfree(&found);
    vec_sort(&past->files, newest_first);
    fit(past, room);
    return past;
}

void log_history_free(struct log_history *past) {
    if (!past)
        return;
    while (past->files.count)
        drop_last(past);
    vec_free(&past->files);
    buffer_free(&past->lines);
    free(past->gap);
    free(past);
}

static void start_file(struct log_history *past, const struct rotated_file *file) {
    lseek(file->descriptor, file->start, SEEK_SET);
    past->raw = stream_from_fd(file->descriptor);
    past->inflated = file->start ? NULL : unpack_decompress(past->raw);
    past->skipping = false;
}

bool log_history_next(struct log_history *past, struct bytes *lines) {
    if (!past->files.count)
        return false;
    const struct rotated_file *file = vec_last(&past->files);
    if (!past->raw)
        start_file(past, file);
    struct stream *in = past->inflated ? past->inflated : past->raw;
    buffer_set_length(&past->lines, 0);
    bool more = true;
    struct bytes line;
    for (uint64_t end = stream_offset(in) + WINDOW; stream_offset(in) < end && (more = stream_line(in, &line));) {
        bool undecided = past->inflated && (past->skipping || stream_offset(in) <= WINDOW);
        int64_t time = undecided ? time_of(line, file->modified) : 0;
        past->skipping = time ? time < past->since + past->zone : past->skipping;
        if (!past->skipping) {
            buffer_add(&past->lines, line);
            buffer_add_byte(&past->lines, '\n');
        }
    }
    *lines = buffer_bytes(&past->lines);
    AUTO(error) err = more ? NULL : stream_error(in);
    if (err)
        note_gap(past, file->path, error_message(err));
    if (!more)
        drop_last(past);
    return true;
}

const char *log_history_gap(const struct log_history *past) {
    return past->gap;
}
