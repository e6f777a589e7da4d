#include "layouts/capture_time.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "layouts/bundle_dir.h"

/* A name has whole seconds, so a profile taken at the named moment may say up to this much later. */
#define NAME_PRECISION (2 * SECOND)

struct time_extent {
    int64_t first, last;
};

static void widen(struct time_extent *extent, int64_t time, int64_t duration) {
    int64_t end = 0;
    if (time <= 0 || __builtin_add_overflow(time, MAX(duration, 0), &end))
        return;
    extent->first = extent->first ? MIN(extent->first, time) : time;
    extent->last = MAX(extent->last, end);
}

static void widen_by_profiles(struct time_extent *extent, const struct member *member) {
    vec_each(profile, &member->evidence.profiles)
        widen(extent, (*profile)->time, (*profile)->duration);
}

static void widen_by_the_rest(struct time_extent *extent, const struct member *member) {
    vec_each(series, &member->evidence.series.all)
        vec_each(point, &series->points)
            widen(extent, series->relative ? 0 : point->time, series->window);
    vec_each(record, &member->evidence.records)
        widen(extent, record->time, 0);
    widen(extent, member->evidence.log.first, 0);
    widen(extent, member->evidence.log.last, 0);
}

static size_t leading_digits(struct bytes text) {
    size_t count = 0;
    while (count < text.length && isdigit((unsigned char)text.data[count]))
        count++;
    return count;
}

int64_t capture_time_in_name(struct bytes name) {
    enum { UNIX_DIGITS = 10, YEAR_2010 = 1262304000, YEAR_2038 = INT32_MAX };
    for (size_t digits = 0; name.length; name = bytes_skip(name, MAX(digits, 1))) {
        digits = leading_digits(name);
        int64_t time = 0;
        if (timestamp_consume(&name, &time))
            return MAX(time, 0);
        if (digits == UNIX_DIGITS && bytes_to_int(bytes_prefix(name, digits), &time) && time > YEAR_2010 &&
            time < YEAR_2038)
            return time * SECOND;
    }
    return 0;
}

static int64_t time_in_path(struct bytes path) {
    int64_t nearest = 0;
    while (path.length) {
        int64_t time = capture_time_in_name(bytes_cut(&path, '/'));
        nearest = time ? time : nearest;
    }
    return nearest;
}

/* The last number in a name, as in "heap_0003.prof". That of "goroutine-debug2.txt" counts nothing. */
static struct bytes serial_number(struct bytes name) {
    struct bytes serial = {"", 0};
    while (name.length) {
        if (bytes_consume(&name, "debug1") || bytes_consume(&name, "debug2"))
            continue;
        size_t digits = leading_digits(name);
        serial = digits ? bytes_prefix(name, digits) : serial;
        name = bytes_skip(name, MAX(digits, 1));
    }
    return serial;
}

/* Files were captured together if they share their folder, and the time or else the number in their names. */
static uint32_t batch_of(struct interner *batches, const struct member *member) {
    struct bytes path = bytes_of(member->path);
    int64_t named = capture_time_in_name(bytes_base_name(path));
    AUTO_BUFFER key = {0};
    buffer_add(&key, member_folder(path));
    buffer_add(&key, named ? KEY_OF(named) : serial_number(bytes_base_name(path)));
    return interner_add(batches, buffer_bytes(&key));
}

struct capture_batch {
    struct time_extent snapshots, windows;
};

static int64_t best_time(const struct bundle_dir *site, const struct member *member,
                         const struct capture_batch *batch) {
    struct time_extent own = {0};
    widen_by_profiles(&own, member);
    if (!own.first)
        widen_by_the_rest(&own, member);
    if (own.first)
        return own.first;
    struct bytes path = bundle_dir_path(site, member);
    int64_t named = time_in_path(path);
    int64_t beside = batch->snapshots.first ? batch->snapshots.first : batch->windows.first;
    bool agree = !named || (beside >= named && beside - named < NAME_PRECISION);
    bool numbered = serial_number(bytes_base_name(path)).length && !capture_time_in_name(bytes_base_name(path));
    return beside && (agree || numbered) ? beside : named;
}

static void time_members(struct bundle_dir *site) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct capture_batch) batches = {0};
    vec_each(member, &site->members) {
        struct capture_batch *batch = vec_at(&batches, batch_of(keys, *member));
        vec_each(profile, &(*member)->evidence.profiles)
            widen((*profile)->span == PROFILE_WINDOW ? &batch->windows : &batch->snapshots, (*profile)->time, 0);
    }
    vec_each(member, &site->members)
        if (!(*member)->time)
            (*member)->time = best_time(site, *member, vec_at(&batches, batch_of(keys, *member)));
}

/* Copying a file changes its date, so that is used only where several scrapes would otherwise count as one. */
static void time_scrapes_by_file_date(struct bundle_dir *site) {
    AUTO_VEC(struct member *) scrapes = {0};
    vec_each(member, &site->members)
        if (!(*member)->time && (*member)->evidence.series.all.count)
            vec_push(&scrapes, *member);
    if (scrapes.count > 1)
        vec_each(member, &scrapes)
            (*member)->time = (*member)->modified;
}

int64_t capture_time_of_first_profile(const struct bundle_dir *site) {
    struct time_extent extent = {0};
    vec_each(member, &site->members)
        widen_by_profiles(&extent, *member);
    return extent.first;
}

/* Logs and metrics reach back before the capture, so they count only where there is no profile. */
static struct time_extent extent_of(const struct bundle_dir *site) {
    struct time_extent extent = {0};
    vec_each(member, &site->members) {
        widen_by_profiles(&extent, *member);
        if ((*member)->evidence.profiles.count)
            widen(&extent, (*member)->time, 0);
    }
    if (extent.first)
        return extent;
    vec_each(member, &site->members) {
        widen(&extent, (*member)->time, 0);
        widen_by_the_rest(&extent, *member);
    }
    return extent;
}

void capture_time_assign(struct bundle_dir *site) {
    time_members(site);
    time_scrapes_by_file_date(site);
    struct time_extent extent = extent_of(site);
    if (!site->start)
        site->start = extent.first;
    if (!site->duration && site->start)
        site->duration = MAX(extent.last - site->start, 0);
}
