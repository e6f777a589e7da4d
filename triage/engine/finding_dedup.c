/* One fault, one finding, however many targets have it. */
#include "base/interner.h"
#include "engine/fingerprint.h"
#include "engine/rule_eval.h"

/* A target's second finding of a kind goes with the others' second ones, and never with its own first. */
static uint32_t class_of(const struct finding *finding, struct interner *classes, struct interner *seen) {
    AUTO_FREE char *fault = xasprintf("%s %d %s\n%s", fingerprint_of(finding).text, finding->severity > SEVERITY_INFO,
                                      finding->target->service, finding->culprit);
    struct {
        uint32_t fault, repeat;
        const struct bundle_target *target;
    } key = {interner_add(classes, bytes_of(fault)), 0, finding->target};
    while (interner_find(seen, KEY_OF(key)) != INTERNER_NOT_FOUND)
        key.repeat++;
    interner_add(seen, KEY_OF(key));
    key.target = NULL;
    return interner_add(classes, KEY_OF(key));
}

void finding_dedup(finding_list *findings) {
    AUTO(interner) classes = interner_new();
    AUTO(interner) seen = interner_new();
    AUTO_FREE finding_list latest = {0}; /* by class */
    vec_sort(findings, finding_compare);
    size_t kept = 0;
    vec_each(each, findings) {
        struct finding *finding = *each;
        struct finding **before = vec_at(&latest, class_of(finding, classes, seen));
        if (!*before) {
            findings->items[kept++] = finding;
        } else {
            finding->primary = (*before)->primary ? (*before)->primary : *before;
            *((*before)->primary ? &(*before)->next : &(*before)->duplicates) = finding;
        }
        *before = finding;
    }
    findings->count = kept;
}
