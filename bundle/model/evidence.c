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
    return a->time != b->time ? COMPARE(a->time, b->time) : compare_files(a->file, b->file);
}

static int records_by_time(const void *left, const void *right) {
    const struct record *a = left;
    const struct record *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : compare_files(a->file, b->file);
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

/* Whether `later`, which starts no sooner, covers time that `earlier` does. Windows that were taken back to back
 * may seem to share a moment, because the two clocks in a profile are read apart. */
static bool overlaps(const struct profile *earlier, const struct profile *later) {
    if (!earlier->time || !later->time)
        return false;
    double shared = (double)earlier->time + (double)earlier->duration - (double)later->time;
    return shared > (double)MIN(SECOND, MIN(earlier->duration, later->duration) / 2);
}

/* People send a file twice, or a bundle both packed and unpacked. */
static bool is_copy(const struct profile *a, const struct profile *b) {
    return a->time && a->time == b->time && a->duration == b->duration && a->values.count == b->values.count &&
           (a->values.count == 0 || memcmp(a->values.items, b->values.items, a->values.count * sizeof(int64_t)) == 0);
}

/* A bundle may hold the same moments in several forms. Only the best that it has is counted. */
enum profile_source_rank { FORM_FIRST_HAND, FORM_GO_TEXT, FORM_SECOND_HAND, FORM_COUNT };

static enum profile_source_rank form_of(const struct profile *profile) {
    return profile->derived || profile->dump ? FORM_SECOND_HAND : profile->go_text ? FORM_GO_TEXT : FORM_FIRST_HAND;
}

bool evidence_is_text_dump(const struct profile *profile) {
    return profile->dump || profile->process;
}

static const struct profile *largest_dump(const struct evidence *evidence) {
    const struct profile *largest = NULL;
    int64_t largest_total = 0;
    vec_each(profile, &evidence->profiles) {
        int64_t total = evidence_is_text_dump(*profile) ? profile_total(*profile, 0) : -1;
        if (total >= largest_total) {
            largest = *profile;
            largest_total = total;
        }
    }
    return largest;
}

/* One stack alone is what a panic or debug.Stack prints, and says nothing of how many there are. */
static bool is_in_series_with(const struct profile *dump, const struct profile *largest) {
    return dump->process == largest->process && (profile_total(dump, 0) > 1 || profile_total(largest, 0) == 1);
}

static profile_list select_profiles(const struct evidence *evidence, enum profile_kind kind,
                                    enum profile_source_rank form) {
    profile_list chosen = {0};
    const struct profile *largest = largest_dump(evidence);
    vec_each(candidate, &evidence->profiles) {
        const struct profile *profile = *candidate;
        if (profile->kind != kind || form_of(profile) != form)
            continue;
        if (evidence_is_text_dump(profile) && largest && !is_in_series_with(profile, largest))
            continue;
        const struct profile **previous = chosen.count ? vec_last(&chosen) : NULL;
        if (previous && is_copy(*previous, profile))
            continue;
        if (!previous || (*previous)->span != profile->span || !overlaps(*previous, profile))
            vec_push(&chosen, profile);
        else if (profile->duration < (*previous)->duration)
            *previous = profile;
    }
    return chosen;
}

profile_list evidence_profiles(const struct evidence *evidence, enum profile_kind kind) {
    profile_list chosen = {0};
    for (enum profile_source_rank form = 0; !chosen.items && form < FORM_COUNT; form++)
        chosen = select_profiles(evidence, kind, form);
    return chosen;
}

const cJSON *evidence_record(const struct evidence *evidence, const char *name) {
    const cJSON *latest = NULL;
    vec_each(record, &evidence->records)
        if (strcmp(record->name, name) == 0)
            latest = record->document;
    return latest;
}
