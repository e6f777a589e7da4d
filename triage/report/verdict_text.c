/* The wording of the verdict, and of what was and was not checked. */
#include <ctype.h>

#include "base/interner.h"
#include "report/report.h"

bool report_shows_leads(const struct diagnosis *diagnosis) {
    return diagnosis->verdict == VERDICT_INSUFFICIENT;
}

static void add_count(struct buffer *out, size_t count, const char *noun) {
    buffer_printf(out, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

/* The first topic that was not checked, of those that could prove `part` of `healthy`; or NULL. */
static const struct check_summary *first_unchecked(const struct coverage *coverage, const char *part) {
    for (size_t i = 0; part && i < coverage->topic_count; i++) {
        const struct check_summary *topic = &coverage->topics[i];
        if (topic->unchecked && topic->check->covers && strcmp(topic->check->covers, part) == 0)
            return topic;
    }
    return NULL;
}

/* Of "goroutines or threads", the one that the target has. */
static const char *name_of_part(const struct coverage *coverage, const char *part) {
    const struct check_summary *topic = first_unchecked(coverage, part);
    return topic && strstr(part, topic->check->name) ? topic->check->name : part;
}

/* As in "uptime, CPU, and memory". */
static void add_uncovered(struct buffer *out, const struct coverage *coverage) {
    AUTO_VEC(const char *) parts = {0};
    for (size_t i = 0; i < coverage->topic_count; i++)
        if (coverage->topics[i].uncovered)
            vec_push(&parts, name_of_part(coverage, coverage->topics[i].check->covers));
    for (size_t i = 0; i < parts.count; i++) {
        if (i > 0)
            buffer_add_text(out, parts.count > 2 ? ", " : " ");
        if (i > 0 && i + 1 == parts.count)
            buffer_add_text(out, "and ");
        buffer_add_text(out, parts.items[i]);
    }
}

void report_add_verdict_reason(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t alarms = 0;
    size_t leads = 0;
    for (const struct finding *finding = diagnosis->findings; finding; finding = finding->next) {
        alarms += finding->severity > SEVERITY_INFO;
        leads += finding->severity == SEVERITY_INFO;
    }
    if (alarms) {
        add_count(out, alarms, "finding");
        return;
    }
    if (diagnosis->verdict == VERDICT_HEALTHY) {
        buffer_add_text(out, "nothing wrong in what could be checked");
        return;
    }
    if (leads) {
        add_count(out, leads, "lead");
        buffer_add_text(out, "; ");
    }
    buffer_add_text(out, "too little evidence on ");
    add_uncovered(out, &diagnosis->coverage);
    if (diagnosis->bundle->targets.count > 1)
        buffer_printf(out, ", for %zu of %zu targets", diagnosis->coverage.uncovered_targets,
                      diagnosis->bundle->targets.count);
}

void report_add_verdict(struct buffer *out, const struct diagnosis *diagnosis) {
    for (const char *letter = diagnosis_verdict_name(diagnosis->verdict); *letter; letter++)
        buffer_add_byte(out, (char)toupper(*letter));
    buffer_add_text(out, ": ");
    report_add_verdict_reason(out, diagnosis);
}

typedef VEC(const struct bundle_target *) target_list;

/* The targets of a fleet that gave no evidence at all. The caller frees the list. */
static target_list blank_targets(const struct bundle *bundle) {
    target_list blanks = {0};
    vec_each(target, &bundle->targets)
        if (bundle->targets.count > 1 && coverage_target_is_empty(*target))
            vec_push(&blanks, *target);
    return blanks;
}

void report_add_fine(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct coverage *coverage = &diagnosis->coverage;
    size_t targets = diagnosis->bundle->targets.count;
    AUTO_FREE target_list blanks = blank_targets(diagnosis->bundle);
    size_t start = out->length;
    for (const struct check_summary *topic = coverage->topics; topic < coverage->topics + coverage->topic_count;
         topic++) {
        if (!coverage_is_fine(topic))
            continue;
        report_add_part(out, start, ", ", topic->check->name);
        if (targets == 1 && topic->detail)
            buffer_printf(out, " (%s)", topic->detail);
        else if (topic->unchecked)
            buffer_printf(out, " (%zu of %zu)", topic->checked, targets);
    }
    if (blanks.count && out->length > start)
        buffer_printf(out, "; on %zu of %zu targets", targets - blanks.count, targets);
}

static void add_blank_targets(struct buffer *out, const struct bundle *bundle) {
    AUTO_FREE target_list blanks = blank_targets(bundle);
    if (blanks.count == 0)
        return;
    buffer_add_text(out, blanks.items[0]->name);
    if (blanks.count > 1)
        buffer_printf(out, " and %zu more", blanks.count - 1);
    buffer_add_text(out, " (no evidence)");
}

/* A rule's author needs the name of a missing metric, and a report's reader does not. */
static const char *plain_reason(const char *reason) {
    if (bytes_starts_with(bytes_of(reason), "no metric ") || bytes_starts_with(bytes_of(reason), "no histogram "))
        return "not measured";
    if (bytes_starts_with(bytes_of(reason), "needs more readings of "))
        return "too few readings";
    return reason;
}

/* Whether the topic is the first that could have proved a part of `healthy` that is lacking. */
static bool is_missing(const struct coverage *coverage, const struct check_summary *topic) {
    for (size_t i = 0; topic->check->covers && i < coverage->topic_count; i++)
        if (coverage->topics[i].uncovered && strcmp(coverage->topics[i].check->covers, topic->check->covers) == 0)
            return topic == first_unchecked(coverage, topic->check->covers);
    return false;
}

/* Topics that share a reason are listed together, before it. */
static void add_unchecked_topics(struct buffer *out, size_t start, const struct coverage *coverage, bool only_missing) {
    AUTO(interner) reasons = interner_new();
    AUTO_VEC(struct buffer) lists = {0};
    for (const struct check_summary *topic = coverage->topics; topic < coverage->topics + coverage->topic_count;
         topic++) {
        if (!topic->unchecked || (only_missing && !is_missing(coverage, topic)))
            continue;
        struct buffer *list = vec_at(&lists, interner_add(reasons, bytes_of(plain_reason(topic->reason))));
        report_add_part(list, 0, ", ", topic->check->name);
        if (topic->checked) {
            buffer_add_text(list, " on ");
            add_count(list, topic->unchecked, "target");
        }
    }
    for (uint32_t i = 0; i < lists.count; i++) {
        report_add_part(out, start, "; ", buffer_text(&lists.items[i]));
        buffer_printf(out, " (%s)", interner_key(reasons, i).data);
        buffer_free(&lists.items[i]);
    }
}

typedef VEC(const char *) name_list;

/* A team knows its own rules by their ids. The built-in ones are in JSON's `skipped`, and on the page. */
static void list_skipped_team_rules(name_list *ids, const struct diagnosis *diagnosis) {
    AUTO(interner) seen = interner_new();
    vec_each(rule, &diagnosis->coverage.skipped_rules) {
        if (report_is_comparison(diagnosis, *rule) || !rulebook_is_user_node(diagnosis->book, (*rule)->source))
            continue;
        uint32_t known = interner_count(seen);
        if (interner_add(seen, bytes_of((*rule)->id)) == known)
            vec_push(ids, (*rule)->id);
    }
}

/* The step that the most unchecked topics share, and of those the first; or NULL. */
static const char *best_step(const struct coverage *coverage) {
    const char *best = NULL;
    size_t best_count = 0;
    for (size_t i = 0; i < coverage->topic_count; i++) {
        const char *step = coverage->topics[i].step;
        size_t count = 0;
        for (size_t other = i; step && *step && other < coverage->topic_count; other++)
            count += coverage->topics[other].step && strcmp(coverage->topics[other].step, step) == 0;
        if (count > best_count) {
            best = step;
            best_count = count;
        }
    }
    return best;
}

/* An insufficient verdict has its own next step. */
static void add_step(struct buffer *out, const struct diagnosis *diagnosis) {
    const char *step = best_step(&diagnosis->coverage);
    if (step && diagnosis->verdict != VERDICT_INSUFFICIENT)
        buffer_printf(out, ". For more, %s", step);
}

void report_add_unchecked(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t start = out->length;
    add_blank_targets(out, diagnosis->bundle);
    add_unchecked_topics(out, start, &diagnosis->coverage, false);
    AUTO_FREE name_list rules = {0};
    list_skipped_team_rules(&rules, diagnosis);
    vec_each(id, &rules) {
        report_add_part(out, start, "; ", *id);
        buffer_add_text(out, " (your rule)");
    }
    add_step(out, diagnosis);
}

void report_add_missing(struct buffer *out, const struct diagnosis *diagnosis) {
    if (diagnosis->verdict != VERDICT_INSUFFICIENT)
        return;
    size_t start = out->length;
    add_blank_targets(out, diagnosis->bundle);
    add_unchecked_topics(out, start, &diagnosis->coverage, true);
}

void report_add_unchecked_briefly(struct buffer *out, const struct diagnosis *diagnosis, size_t columns) {
    const struct coverage *coverage = &diagnosis->coverage;
    bool lists_missing = diagnosis->verdict == VERDICT_INSUFFICIENT;
    AUTO(arena) arena = arena_new();
    AUTO_FREE name_list names = {0};
    AUTO_BUFFER blanks = {0};
    add_blank_targets(&blanks, diagnosis->bundle);
    if (blanks.length && !lists_missing)
        vec_push(&names, buffer_text(&blanks));
    list_skipped_team_rules(&names, diagnosis);
    for (size_t i = 0; i < coverage->topic_count; i++) {
        const struct check_summary *topic = &coverage->topics[i];
        if (!topic->unchecked || (lists_missing && is_missing(coverage, topic)))
            continue;
        const char *name = topic->check->name;
        if (topic->checked)
            name = arena_printf(arena, "%s (%zu of %zu)", name, topic->unchecked, diagnosis->bundle->targets.count);
        vec_push(&names, name);
    }
    if (names.count == 0)
        return;

    AUTO_BUFFER step = {0};
    add_step(&step, diagnosis);
    size_t start = out->length;
    size_t shown = 0;
    for (; shown < names.count; shown++) {
        size_t ending = step.length + (shown + 1 < names.count ? strlen(" and 10 more") : 0);
        if (shown > 0 && out->length - start + strlen(", ") + strlen(names.items[shown]) + ending > columns)
            break;
        report_add_part(out, start, ", ", names.items[shown]);
    }
    if (shown < names.count)
        buffer_printf(out, " and %zu more", names.count - shown);
    buffer_add_text(out, buffer_text(&step));
}
