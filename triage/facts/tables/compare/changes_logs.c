/* Log templates in both runs. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/tables.h"
#include "model/pattern_counts.h"

typedef VEC(uint32_t) row_indexes;

struct template_matcher {
    struct changes changes;
    struct interner *shapes;
    double max_candidates;     /* the most rows that a template is compared with; the commonest are kept */
    VEC(row_indexes) by_shape; /* the rows with the same level and number of words */
};

/* Each log's templates are learned separately, so one may have <*> where the other has a word. */
static bool templates_match(const char *first, const char *second) {
    for (struct bytes a = bytes_of(first), b = bytes_of(second); a.length || b.length;) {
        struct bytes one = bytes_cut(&a, ' ');
        struct bytes other = bytes_cut(&b, ' ');
        if (!bytes_equal(one, other) && !bytes_is(one, PATTERN_WILDCARD) && !bytes_is(other, PATTERN_WILDCARD))
            return false;
    }
    return true;
}

static struct change_row *row_of(struct template_matcher *matcher, const struct log_template *template,
                                 enum compared_run run) {
    struct changes *changes = &matcher->changes;
    AUTO_FREE char *key = xasprintf("%u %s", template->level, template->text);
    if (changes->keys) {
        uint32_t exact = interner_find(changes->keys, bytes_of(key));
        if (exact != INTERNER_NOT_FOUND)
            return &changes->rows.items[exact];
    }

    size_t spaces = 0;
    for (const char *byte = template->text; *byte; byte++)
        if (*byte == ' ')
            spaces++;
    size_t shape[] = {template->level, spaces};
    row_indexes *candidates = vec_at(&matcher->by_shape, interner_add(matcher->shapes, KEY_OF(shape)));
    vec_each(candidate, candidates)
        if (templates_match(changes->rows.items[*candidate].name, template->text))
            return &changes->rows.items[*candidate];

    uint32_t index = changes_find(changes, bytes_of(key));
    if ((double)candidates->count < matcher->max_candidates)
        vec_push(candidates, index);
    struct change_row *row = &changes->rows.items[index];
    *row = (struct change_row){.name = template->text, .detail = log_level_name(template->level)};
    if (run == RUN_AFTER)
        row->file = template->file;
    return row;
}

/* A quiet log was observed for longer than its lines span: for as long as profiles were taken. */
static double observed_seconds(const struct evidence *evidence) {
    double first = INFINITY;
    double last = -INFINITY;
    vec_each(profile, &evidence->profiles) {
        if (!(*profile)->time || (*profile)->span == PROFILE_CUMULATIVE)
            continue;
        first = fmin(first, timestamp_seconds((*profile)->time));
        last = fmax(last, timestamp_seconds((*profile)->time) + timestamp_seconds((*profile)->duration));
    }
    return fmax(1, fmax(last - first, timestamp_seconds(evidence->log.last) - timestamp_seconds(evidence->log.first)));
}

/* If one run has no debug or trace lines at all, that level was turned off, and its lines are not compared. */
static bool is_in_both(struct facts *facts, enum log_level level) {
    return (level != LOG_TRACE && level != LOG_DEBUG) ||
           (facts->evidence->log.counts[level] && facts->baseline->evidence->log.counts[level]);
}

static struct rows make_logs(struct facts *facts) {
    const char *missing = changes_missing_reason(facts, &logs_templates_table.schema);
    if (missing)
        return (struct rows){.missing = missing};
    AUTO(interner) shapes = interner_new();
    struct template_matcher matcher = {.shapes = shapes, .max_candidates = facts->weights->max_similar_lines};
    double seconds[RUN_COUNT];
    for (enum compared_run run = RUN_COUNT; run-- > 0;) {
        const struct evidence *evidence = changes_facts_of(facts, run)->evidence;
        seconds[run] = observed_seconds(evidence);
        vec_each(template, &evidence->log.templates) {
            if (!is_in_both(facts, template->level))
                continue;
            struct change_row *row = row_of(&matcher, template, run);
            row->runs[run].level += (double)template->count / seconds[run];
            row->runs[run].variance += (double)template->count / pow(seconds[run], 2);
            if (run == RUN_AFTER)
                row->count += (double)template->count;
        }
    }
    vec_each(row, &matcher.changes.rows)
        row->chance = pow(seconds[RUN_AFTER] / (seconds[RUN_BEFORE] + seconds[RUN_AFTER]), row->count);
    vec_each(candidates, &matcher.by_shape)
        vec_free(candidates);
    vec_free(&matcher.by_shape);
    return changes_finish(facts, &matcher.changes);
}

static const struct schema_column columns[] = {
    CHANGE_COLUMN("text", name, TYPE_TEXT, "the message, with <*> where lines differ"),
    CHANGE_COLUMN("level", detail, TYPE_TEXT, "trace, debug, info, warn, error, fatal or unknown"),
    CHANGE_COLUMNS(TYPE_RATE, "how often it comes"),
    COLUMN(change_row, count, TYPE_NUMBER, "how many lines there are now"),
    COLUMN(change_row, chance, TYPE_SHARE, "how likely it is that so many would all miss the baseline by luck"),
    {0},
};

const struct fact_table changes_logs_table = {
    .schema = {"changes.logs", "log templates, against the baseline", sizeof(struct change_row), columns},
    .make = make_logs,
};
