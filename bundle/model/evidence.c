#include "model/evidence.h"

#include "base/timestamp.h"
#include "model/wait_marker.h"

void evidence_merge(struct evidence *into, struct evidence *from, int64_t time) {
    vec_each(profile, &from->profiles) {
        if (!(*profile)->time)
            (*profile)->time = time;
        vec_push(&into->profiles, *profile);
    }
    vec_each(record, &from->records) {
        if (!record->time)
            record->time = time;
        vec_push(&into->records, *record);
    }
    vec_each(event, &from->events)
        vec_push(&into->events, *event);
    vec_free(&from->events);
    vec_free(&from->profiles);
    vec_free(&from->records);
    series_set_merge(&into->series, &from->series, time);
    log_merge(&into->log, &from->log);
}

static int compare_files(const char *a, const char *b) {
    return strverscmp(a ? a : "", b ? b : "");
}

static int profiles_by_time(const void *left, const void *right) {
    const struct profile *a = *(struct profile *const *)left;
    const struct profile *b = *(struct profile *const *)right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return compare_files(a->file, b->file);
}

static int records_by_time(const void *left, const void *right) {
    const struct record *a = left;
    const struct record *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return compare_files(a->file, b->file);
}

void evidence_finish(struct evidence *evidence) {
    vec_each(profile, &evidence->profiles)
        wait_marker_restore(*profile);
    vec_sort(&evidence->profiles, profiles_by_time);
    vec_sort(&evidence->records, records_by_time);
    event_list_sort(&evidence->events);
    series_set_finish(&evidence->series);
    log_finish(&evidence->log);
}

void evidence_free(struct evidence *evidence) {
    vec_each(profile, &evidence->profiles)
        profile_free(*profile);
    vec_each(record, &evidence->records)
        cJSON_Delete(record->document);
    vec_free(&evidence->profiles);
    vec_free(&evidence->records);
    vec_free(&evidence->events);
    series_set_free(&evidence->series);
    log_free(&evidence->log);
}

/* Whether two windows overlap; `later` does not start before `earlier`. Back-to-back windows can appear to overlap
 * slightly, because a profile's start and duration come from separate clock readings, so some overlap is tolerated. */
static bool overlaps(const struct profile *earlier, const struct profile *later) {
    if (!earlier->time || !later->time)
        return false;
    double overlap = (double)earlier->time + (double)earlier->duration - (double)later->time;
    int64_t shorter = MIN(earlier->duration, later->duration);
    return overlap > (double)MIN(SECOND, shorter / 2);
}

/* People send a file twice, or a bundle both packed and unpacked. */
static bool is_duplicate(const struct profile *a, const struct profile *b) {
    if (!a->time || a->time != b->time || a->duration != b->duration || a->values.count != b->values.count)
        return false;
    return a->values.count == 0 || memcmp(a->values.items, b->values.items, a->values.count * sizeof(int64_t)) == 0;
}

/* A bundle may hold the same data in several forms. Only the first of these that it has is used. */
enum profile_source_rank { RANK_ORIGINAL, RANK_GO_TEXT, RANK_DUMP_OR_DERIVED, RANK_COUNT };

static enum profile_source_rank rank_of(const struct profile *profile) {
    if (profile->derived || profile->dump)
        return RANK_DUMP_OR_DERIVED;
    if (profile->go_text)
        return RANK_GO_TEXT;
    return RANK_ORIGINAL;
}

bool evidence_is_text_dump(const struct profile *profile) {
    return profile->dump || profile->process;
}

static const struct profile *largest_dump(const struct evidence *evidence) {
    const struct profile *largest = NULL;
    int64_t largest_total = 0;
    vec_each(profile, &evidence->profiles) {
        if (!evidence_is_text_dump(*profile))
            continue;
        int64_t total = profile_total(*profile, 0);
        if (total >= largest_total) {
            largest = *profile;
            largest_total = total;
        }
    }
    return largest;
}

/* A dump of a single stack comes from a panic or debug.Stack, and says nothing about the number of goroutines. */
static bool is_comparable_dump(const struct profile *dump, const struct profile *largest) {
    return dump->process == largest->process && (profile_total(dump, 0) > 1 || profile_total(largest, 0) == 1);
}

static profile_list select_profiles(const struct evidence *evidence, enum profile_kind kind,
                                    enum profile_source_rank rank) {
    profile_list selected = {0};
    const struct profile *largest = largest_dump(evidence);
    vec_each(candidate, &evidence->profiles) {
        const struct profile *profile = *candidate;
        if (profile->kind != kind || rank_of(profile) != rank)
            continue;
        if (evidence_is_text_dump(profile) && largest && !is_comparable_dump(profile, largest))
            continue;
        if (selected.count == 0) {
            vec_push(&selected, profile);
            continue;
        }
        const struct profile *previous = *vec_last(&selected);
        if (is_duplicate(previous, profile))
            continue;
        if (previous->span != profile->span || !overlaps(previous, profile))
            vec_push(&selected, profile);
        else if (profile->duration < previous->duration)
            *vec_last(&selected) = profile;
    }
    return selected;
}

profile_list evidence_profiles(const struct evidence *evidence, enum profile_kind kind) {
    profile_list selected = {0};
    for (enum profile_source_rank rank = 0; !selected.items && rank < RANK_COUNT; rank++)
        selected = select_profiles(evidence, kind, rank);
    return selected;
}

const cJSON *evidence_record(const struct evidence *evidence, const char *name) {
    const cJSON *latest = NULL;
    vec_each(record, &evidence->records)
        if (strcmp(record->name, name) == 0)
            latest = record->document;
    return latest;
}
