#include "facts/capture_gc_share.h"

#include <math.h>

/* The increase of a key from the first memstats record that has it to the last, or NaN. */
static double increase_of(const struct facts *facts, const char *key) {
    double first = NAN;
    double last = NAN;
    vec_each(record, &facts->evidence->records) {
        if (strcmp(record->name, "memstats") != 0)
            continue;
        double value = json_number(record->document, key);
        if (isnan(value))
            continue;
        if (isnan(first))
            first = value;
        last = value;
    }
    return last - first;
}

static double share_of(double part, double whole) {
    if (!(part > 0) || isnan(whole))
        return 0;
    return part < whole ? part / whole : 1;
}

double capture_gc_share(const struct facts *facts) {
    double forced = share_of(increase_of(facts, "own_gc_count"), increase_of(facts, "gc_count"));
    double allocated = share_of(increase_of(facts, "own_alloc_bytes"), increase_of(facts, "total_alloc_bytes"));
    return forced + (1 - forced) * allocated;
}
