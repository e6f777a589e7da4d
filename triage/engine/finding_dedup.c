#include "engine/finding_dedup.h"

#include "base/interner.h"
#include "engine/fingerprint.h"

struct dedup_keys {
    struct interner *faults; /* what the findings of one fault have in common */
    struct interner *seen;   /* a fault, an occurrence and a target */
    struct interner *groups; /* a fault and an occurrence */
};

/* One target may have a fault twice. Its second finding is grouped with the other targets' second ones, and never with
 * its own first. */
static uint32_t group_of(const struct finding *finding, const struct dedup_keys *keys) {
    bool is_alarm = finding->severity > SEVERITY_INFO;
    AUTO_FREE char *fault =
        xasprintf("%s %d %s\n%s", fingerprint_of(finding).text, is_alarm, finding->target->service, finding->culprit);
    struct {
        uint32_t fault, occurrence;
        const struct bundle_target *target;
    } key = {interner_add(keys->faults, bytes_of(fault)), 0, finding->target};
    while (interner_find(keys->seen, KEY_OF(key)) != INTERNER_NOT_FOUND)
        key.occurrence++;
    interner_add(keys->seen, KEY_OF(key));
    key.target = NULL;
    return interner_add(keys->groups, KEY_OF(key));
}

/* `last` is the group's primary finding, or its last duplicate so far. */
static void append_duplicate(struct finding *last, struct finding *duplicate) {
    if (last->primary) {
        duplicate->primary = last->primary;
        last->next = duplicate;
    } else {
        duplicate->primary = last;
        last->duplicates = duplicate;
    }
}

void finding_dedup(finding_list *findings) {
    AUTO(interner) faults = interner_new();
    AUTO(interner) seen = interner_new();
    AUTO(interner) groups = interner_new();
    const struct dedup_keys keys = {faults, seen, groups};
    AUTO_FREE finding_list last_by_group = {0};
    vec_sort(findings, finding_compare);
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = findings->items[i];
        struct finding **last = vec_at(&last_by_group, group_of(finding, &keys));
        if (*last)
            append_duplicate(*last, finding);
        else
            findings->items[kept++] = finding;
        *last = finding;
    }
    findings->count = kept;
}
