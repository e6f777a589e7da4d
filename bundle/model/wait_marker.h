/* What a blocked thread waits for, as the collector or the .NET trace reader classified it.
 *
 * In the model, the stack of a blocked thread ends in a marker: a frame whose flags hold the kind. The diagnosis reads
 * the flags. The marker's name, such as "[lock]", is only for display, so that every view splits the time by kind.
 *
 * A stored profile has no markers. The kind is the sample label "wait.kind" there. */
#pragma once

#include "model/profile.h"

#define LABEL_WAIT_KIND "wait.kind"

enum wait_kind {
    WAIT_KIND_OTHER,
    WAIT_KIND_LOCK,
    WAIT_KIND_CONDITION,
    WAIT_KIND_DISK,
    WAIT_KIND_NETWORK,
    WAIT_KIND_SLEEP,
    WAIT_KIND_COUNT
};

/* Finds a kind by its name in labels and rule files, such as "lock". */
bool wait_marker_parse_kind(struct bytes name, enum wait_kind *kind);

/* Returns `stack` with a marker as its new leaf. */
stack_id wait_marker_add(struct pool *pool, struct stack stack, enum wait_kind kind);

/* Returns false if the frame is not a marker. */
bool wait_marker_kind(const struct frame *frame, enum wait_kind *kind);

/* Returns a copy of the profile to store, with a label in place of each marker. The caller frees it.
 * Returns NULL if the profile has no marker. */
struct profile *wait_marker_to_labels(const struct profile *profile);

/* Restores the markers of a profile that was read from a file. It also migrates the plain leaf frames, such as
 * "[lock]", that older bundles, folded stacks and exported profiles have in place of the label. */
void wait_marker_restore(struct profile *profile);
