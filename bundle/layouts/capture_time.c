#include "layouts/capture_time.h"

#include "base/ascii.h"
#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"

/* A name has whole seconds, so a profile that was requested at the named time may be dated up to this much later. */
#define NAME_PRECISION (2 * SECOND)

/* A zeroed extent is empty. */
struct time_extent {
    int64_t first, last;
};

static void extend(struct time_extent *extent, int64_t time, int64_t duration) {
    int64_t end = 0;
    if (time <= 0 || __builtin_add_overflow(time, MAX(duration, 0), &end))
        return;
    if (!extent->first || time < extent->first)
        extent->first = time;
    extent->last = MAX(extent->last, end);
}

static void extend_by_profiles(struct time_extent *extent, const struct member *member) {
    vec_each(profile, &member->evidence.profiles)
        extend(extent, (*profile)->time, (*profile)->duration);
}

static void extend_by_other_evidence(struct time_extent *extent, const struct member *member) {
    vec_each(series, &member->evidence.series.all) {
        if (series->relative)
            continue;
        vec_each(point, &series->points)
            extend(extent, point->time, series->window);
    }
    vec_each(record, &member->evidence.records)
        extend(extent, record->time, 0);
    extend(extent, member->evidence.log.first, 0);
    extend(extent, member->evidence.log.last, 0);
}

int64_t capture_time_in_name(struct bytes name) {
    enum { UNIX_TIME_DIGITS = 10, YEAR_2010 = 1262304000, YEAR_2038 = INT32_MAX };
    while (name.length) {
        int64_t time = 0;
        if (timestamp_consume(&name, &time))
            return MAX(time, 0);
        struct bytes digits = ascii_span(name, ascii_is_digit);
        if (digits.length == UNIX_TIME_DIGITS && bytes_to_int(digits, &time) && time > YEAR_2010 && time < YEAR_2038)
            return time * SECOND;
        name = bytes_skip(name, MAX(digits.length, 1));
    }
    return 0;
}

/* The time in the last component of `path` that has one, or 0. */
static int64_t time_in_path(struct bytes path) {
    int64_t last = 0;
    while (path.length) {
        int64_t time = capture_time_in_name(bytes_cut(&path, '/'));
        if (time)
            last = time;
    }
    return last;
}

/* The last number in a name, as in "heap_0003.prof". The digit in "goroutine-debug2.txt" is not a serial number. */
static struct bytes serial_number(struct bytes name) {
    struct bytes serial = {"", 0};
    while (name.length) {
        if (bytes_starts_with(name, "debug1") || bytes_starts_with(name, "debug2")) {
            name = bytes_skip(name, strlen("debug1"));
            continue;
        }
        struct bytes digits = ascii_span(name, ascii_is_digit);
        if (digits.length)
            serial = digits;
        name = bytes_skip(name, MAX(digits.length, 1));
    }
    return serial;
}

/* Files that were captured together: they share a folder, and the time or else the serial number in their names. */
struct capture_batch {
    struct time_extent snapshots, windows; /* the start times of its profiles */
};

static uint32_t batch_of(struct interner *batches, const struct member *member) {
    struct bytes path = bytes_of(member->path);
    int64_t time_in_name = capture_time_in_name(bytes_base_name(path));
    AUTO_BUFFER key = {0};
    buffer_add(&key, member_folder(path));
    if (time_in_name)
        buffer_add(&key, KEY_OF(time_in_name));
    else
        buffer_add(&key, serial_number(bytes_base_name(path)));
    return interner_add(batches, buffer_bytes(&key));
}

static int64_t best_time(const struct bundle_dir *dir, const struct member *member, const struct capture_batch *batch) {
    struct time_extent content = {0};
    extend_by_profiles(&content, member);
    if (!content.first)
        extend_by_other_evidence(&content, member);
    if (content.first)
        return content.first;

    struct bytes path = bundle_dir_path(dir, member);
    int64_t path_time = time_in_path(path);
    int64_t batch_time = batch->snapshots.first ? batch->snapshots.first : batch->windows.first;
    if (!batch_time)
        return path_time;
    bool times_agree = !path_time || (batch_time >= path_time && batch_time - path_time < NAME_PRECISION);
    /* Numbered files were captured one after another, so a time in their folder's name is only that of the first. */
    bool is_numbered = serial_number(bytes_base_name(path)).length && !capture_time_in_name(bytes_base_name(path));
    if (times_agree || is_numbered)
        return batch_time;
    return path_time;
}

static void set_member_times(struct bundle_dir *dir) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct capture_batch) batches = {0};
    vec_each(member, &dir->members) {
        struct capture_batch *batch = vec_at(&batches, batch_of(keys, *member));
        vec_each(profile, &(*member)->evidence.profiles) {
            struct time_extent *extent = (*profile)->span == PROFILE_WINDOW ? &batch->windows : &batch->snapshots;
            extend(extent, (*profile)->time, 0);
        }
    }
    vec_each(member, &dir->members)
        if (!(*member)->time)
            (*member)->time = best_time(dir, *member, vec_at(&batches, batch_of(keys, *member)));
}

/* Copying a file changes its mtime, so that is used only if several scrapes would otherwise have the same time. */
static void set_scrape_times_from_mtime(struct bundle_dir *dir) {
    AUTO_VEC(struct member *) scrapes = {0};
    vec_each(member, &dir->members)
        if (!(*member)->time && (*member)->evidence.series.all.count)
            vec_push(&scrapes, *member);
    if (scrapes.count > 1)
        vec_each(member, &scrapes)
            (*member)->time = (*member)->modified;
}

int64_t capture_time_of_first_profile(const struct bundle_dir *dir) {
    struct time_extent extent = {0};
    vec_each(member, &dir->members)
        extend_by_profiles(&extent, *member);
    return extent.first;
}

/* Logs and metrics may start before the capture, so they count only if there is no profile. */
static struct time_extent extent_of_capture(const struct bundle_dir *dir) {
    struct time_extent extent = {0};
    vec_each(member, &dir->members) {
        extend_by_profiles(&extent, *member);
        if ((*member)->evidence.profiles.count)
            extend(&extent, (*member)->time, 0);
    }
    if (extent.first)
        return extent;
    vec_each(member, &dir->members) {
        extend(&extent, (*member)->time, 0);
        extend_by_other_evidence(&extent, *member);
    }
    return extent;
}

void capture_time_assign(struct bundle_dir *dir) {
    set_member_times(dir);
    set_scrape_times_from_mtime(dir);
    struct time_extent extent = extent_of_capture(dir);
    if (!dir->start)
        dir->start = extent.first;
    if (!dir->duration && dir->start)
        dir->duration = MAX(extent.last - dir->start, 0);
}
