/* bundle/model: the data that every file format is decoded into. Rules and views know only this, not the formats.
 *
 * There are five shapes of evidence:
 *   profile  stacks with values and labels       series  named, labelled numbers over time
 *   log      line counts by template and second  event   a crash or an OOM kill
 *   record   a JSON document
 *
 * A `struct evidence` is a collection of all five. A reader fills one for each file, and the loader merges those into
 * one for each target of a bundle (model/bundle.h). Their strings and stacks are interned in a pool (model/pool.h). */
#pragma once

#include "model/event.h"
#include "model/log.h"
#include "model/profile.h"
#include "model/record.h"
#include "model/series.h"

/* Flags for sets of shapes. Events come from logs, and count as SHAPE_LOG. */
enum { SHAPE_PROFILES = 1, SHAPE_SERIES = 2, SHAPE_LOG = 4, SHAPE_RECORDS = 8 };

/* It owns what is added to it. After evidence_finish, the profiles, records and events are sorted by time. */
struct evidence {
    VEC(struct profile *) profiles;
    struct series_set series;
    struct log log;
    VEC(struct record) records;
    event_list events;
};

/* Moves everything from `from` into `into`. Profiles, records and points that have no time of their own get `time`. */
void evidence_merge(struct evidence *into, struct evidence *from, int64_t time);

/* Sorts everything into an order that does not depend on the order of the files. */
void evidence_finish(struct evidence *evidence);

void evidence_free(struct evidence *evidence);

typedef VEC(const struct profile *) profile_list;

/* Selects the profiles of one kind so that nothing is counted twice, sorted by time:
 * - Of overlapping windows, the shorter ones are preferred to a profile of the whole run.
 * - Go's text profiles are used only if there is no binary one.
 * - Dumps and derived profiles are used only if there is neither. Dumps come only from the process with the largest.
 * The caller frees the list, but not the profiles. */
profile_list evidence_profiles(const struct evidence *evidence, enum profile_kind kind);

/* Whether it is a goroutine dump, or a thread dump of one of the processes in a log. */
bool evidence_is_text_dump(const struct profile *profile);

/* The document of the latest record with that name, or NULL. */
const cJSON *evidence_record(const struct evidence *evidence, const char *name);
