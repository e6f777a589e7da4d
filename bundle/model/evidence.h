/* A collection of the five shapes. A reader fills one for each file, and a layout pours those into one for each
 * target. It owns what is added to it. */
#pragma once

#include "model/event.h"
#include "model/log.h"
#include "model/profile.h"
#include "model/record.h"
#include "model/series.h"

/* Flags for sets of shapes. Events come from logs, and count as SHAPE_LOG. */
enum { SHAPE_PROFILES = 1, SHAPE_SERIES = 2, SHAPE_LOG = 4, SHAPE_RECORDS = 8 };

struct evidence {
    VEC(struct profile *) profiles; /* by time, after evidence_finish */
    struct series_set series;
    struct log log;
    VEC(struct record) records; /* likewise */
    event_list events;          /* likewise */
};

/* Moves all of `from` into `into`. A profile, record or series with no time of its own gets `time`. */
void evidence_merge(struct evidence *into, struct evidence *from, int64_t time);

/* Puts everything in an order that does not depend on the order of the files. */
void evidence_finish(struct evidence *evidence);

void evidence_free(struct evidence *evidence);

typedef VEC(const struct profile *) profile_list;

/* The profiles of one kind that count, by time, each observation once. Windows never overlap: the short ones are
 * preferred to a profile of the whole run. Goroutine dumps count only where there is no goroutine profile,
 * and only those of one process: the one with the largest.
 * Go's text profiles count only where there is no binary one.
 * The caller frees the list, and the profiles are borrowed. */
profile_list evidence_profiles(const struct evidence *evidence, enum profile_kind kind);

/* Whether it is a goroutine dump, or a thread dump of one of the processes in a log. */
bool evidence_is_text_dump(const struct profile *profile);

/* The document of the latest record with that name, or NULL. */
const cJSON *evidence_record(const struct evidence *evidence, const char *name);
