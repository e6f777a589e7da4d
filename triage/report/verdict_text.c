/* The sentences of report_phrases.h about the verdict, and about what was and was not checked. */
#include <ctype.h>

#include "base/interner.h"
#include "report/report_phrases.h"

bool report_shows_leads(const struct diagnosis *diagnosis) {
    return diagnosis->verdict == VERDICT_INSUFFICIENT;
}

/* A healthy verdict needs several parts, such as CPU and memory, to be covered. Returns the first unchecked topic that
 * would cover `part`, or NULL. */
static const struct check_summary *first_unchecked(const struct coverage *coverage, const char *part) {
    for (size_t i = 0; part && i < coverage->topic_count; i++) {
        const struct check_summary *topic = &coverage->topics[i];
        if (topic->unchecked && topic->check->covers && strcmp(topic->check->covers, part) == 0)
            return topic;
    }
    return NULL;
}

/* For a part such as "goroutines or threads", returns the alternative that applies to the target. */
static const char *name_of_part(const struct coverage *coverage, const char *part) {
    const struct check_summary *topic = first_unchecked(coverage, part);
    if (topic && strstr(part, topic->check->name))
        return topic->check->name;
    return part;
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
        if (finding->severity > SEVERITY_INFO)
            alarms++;
        else
            leads++;
    }
    if (alarms) {
        report_add_count(out, alarms, "finding");
        return;
    }
    if (diagnosis->verdict == VERDICT_HEALTHY) {
        buffer_add_text(out, "nothing wrong in what could be checked");
        return;
    }
    if (leads) {
        report_add_count(out, leads, "lead");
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

/* Returns the targets without any evidence, if the bundle has more than one. The caller frees the list. */
static target_list empty_targets(const struct bundle *bundle) {
    target_list empty = {0};
    vec_each(target, &bundle->targets)
        if (bundle->targets.count > 1 && coverage_target_is_empty(*target))
            vec_push(&empty, *target);
    return empty;
}

void report_add_fine(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct coverage *coverage = &diagnosis->coverage;
    size_t targets = diagnosis->bundle->targets.count;
    AUTO_FREE target_list empty = empty_targets(diagnosis->bundle);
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
    if (empty.count && out->length > start)
        buffer_printf(out, "; on %zu of %zu targets", targets - empty.count, targets);
}

static void add_empty_targets(struct buffer *out, const struct bundle *bundle) {
    AUTO_FREE target_list empty = empty_targets(bundle);
    if (empty.count == 0)
        return;
    buffer_add_text(out, empty.items[0]->name);
    if (empty.count > 1)
        buffer_printf(out, " and %zu more", empty.count - 1);
    buffer_add_text(out, " (no evidence)");
}

/* Leaves out the name of a missing metric, which only a rule's author needs. */
static const char *plain_reason(const char *reason) {
    if (bytes_starts_with(bytes_of(reason), "no metric ") || bytes_starts_with(bytes_of(reason), "no histogram "))
        return "not measured";
    if (bytes_starts_with(bytes_of(reason), "needs more readings of "))
        return "too few readings";
    return reason;
}

/* Whether the topic is the first that would cover one of the parts that a healthy verdict lacks. */
static bool is_missing(const struct coverage *coverage, const struct check_summary *topic) {
    for (size_t i = 0; topic->check->covers && i < coverage->topic_count; i++)
        if (coverage->topics[i].uncovered && strcmp(coverage->topics[i].check->covers, topic->check->covers) == 0)
            return topic == first_unchecked(coverage, topic->check->covers);
    return false;
}

/* Topics with the same reason are listed together, followed by the reason. */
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
            report_add_count(list, topic->unchecked, "target");
        }
    }
    for (uint32_t i = 0; i < lists.count; i++) {
        report_add_part(out, start, "; ", buffer_text(&lists.items[i]));
        buffer_printf(out, " (%s)", interner_key(reasons, i).data);
        buffer_free(&lists.items[i]);
    }
}

typedef VEC(const char *) name_list;

/* Users know their own rules by id. Skipped built-in rules are listed only in the JSON and HTML reports. */
static void list_skipped_user_rules(name_list *ids, const struct diagnosis *diagnosis) {
    AUTO(interner) seen = interner_new();
    vec_each(rule, &diagnosis->coverage.skipped_rules) {
        if (report_is_comparison(diagnosis, *rule) || !rulebook_is_user_node(diagnosis->book, (*rule)->source))
            continue;
        uint32_t known = interner_count(seen);
        if (interner_add(seen, bytes_of((*rule)->id)) == known)
            vec_push(ids, (*rule)->id);
    }
}

/* Returns the next step that the most unchecked topics have in common, or NULL. The first wins a tie. */
static const char *best_step(const struct coverage *coverage) {
    const char *best = NULL;
    size_t best_count = 0;
    for (size_t i = 0; i < coverage->topic_count; i++) {
        const char *step = coverage->topics[i].step;
        if (!step || !*step)
            continue;
        size_t count = 0;
        for (size_t other = i; other < coverage->topic_count; other++)
            if (coverage->topics[other].step && strcmp(coverage->topics[other].step, step) == 0)
                count++;
        if (count > best_count) {
            best = step;
            best_count = count;
        }
    }
    return best;
}

/* An insufficient verdict has a follow-up command instead. */
static void add_step(struct buffer *out, const struct diagnosis *diagnosis) {
    const char *step = best_step(&diagnosis->coverage);
    if (step && diagnosis->verdict != VERDICT_INSUFFICIENT)
        buffer_printf(out, ". For more, %s", step);
}

void report_add_unchecked(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t start = out->length;
    add_empty_targets(out, diagnosis->bundle);
    add_unchecked_topics(out, start, &diagnosis->coverage, false);
    AUTO_FREE name_list rules = {0};
    list_skipped_user_rules(&rules, diagnosis);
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
    add_empty_targets(out, diagnosis->bundle);
    add_unchecked_topics(out, start, &diagnosis->coverage, true);
}

void report_add_unchecked_briefly(struct buffer *out, const struct diagnosis *diagnosis, size_t columns) {
    const struct coverage *coverage = &diagnosis->coverage;
    bool is_insufficient = diagnosis->verdict == VERDICT_INSUFFICIENT;
    AUTO(arena) arena = arena_new();
    AUTO_FREE name_list names = {0};
    AUTO_BUFFER empty = {0};
    add_empty_targets(&empty, diagnosis->bundle);
    if (empty.length && !is_insufficient)
        vec_push(&names, buffer_text(&empty));
    list_skipped_user_rules(&names, diagnosis);
    for (size_t i = 0; i < coverage->topic_count; i++) {
        const struct check_summary *topic = &coverage->topics[i];
        if (!topic->unchecked || (is_insufficient && is_missing(coverage, topic)))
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
        size_t reserved = step.length;
        if (shown + 1 < names.count)
            reserved += strlen(" and 10 more");
        if (shown > 0 && out->length - start + strlen(", ") + strlen(names.items[shown]) + reserved > columns)
            break;
        report_add_part(out, start, ", ", names.items[shown]);
    }
    if (shown < names.count)
        buffer_printf(out, " and %zu more", names.count - shown);
    buffer_add_text(out, buffer_text(&step));
}
