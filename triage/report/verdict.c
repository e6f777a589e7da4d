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

/* As in "uptime, CPU, and memory". */
static void add_uncovered(struct buffer *out, const struct coverage *coverage) {
    AUTO_VEC(const char *) parts = {0};
    for (size_t i = 0; i < coverage->topic_count; i++)
        if (coverage->topics[i].uncovered)
            vec_push(&parts, coverage->topics[i].check->covers);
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

typedef VEC(const struct target *) target_list;

/* The targets of a fleet that gave no evidence at all. The caller frees the list. */
static target_list blank_targets(const struct bundle *bundle) {
    target_list blanks = {0};
    vec_each(target, &bundle->targets)
        if (bundle->targets.count > 1 && coverage_is_blank(*target))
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

/* Topics that share a reason are listed together, before it. */
static void add_unchecked_topics(struct buffer *out, size_t start, const struct coverage *coverage) {
    AUTO(interner) reasons = interner_new();
    AUTO_VEC(struct buffer) lists = {0};
    for (const struct check_summary *topic = coverage->topics; topic < coverage->topics + coverage->topic_count;
         topic++) {
        if (!topic->unchecked)
            continue;
        struct buffer *list = vec_at(&lists, interner_add(reasons, bytes_of(topic->reason)));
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

static void add_skipped_rules(struct buffer *out, size_t start, const struct diagnosis *diagnosis) {
    AUTO(interner) ids = interner_new();
    vec_each(rule, &diagnosis->coverage.skipped_rules)
        if (!report_is_comparison(diagnosis, *rule))
            interner_add(ids, bytes_of((*rule)->id));
    if (interner_count(ids) == 0)
        return;
    report_add_part(out, start, "; ", interner_count(ids) == 1 ? "the rule " : "the rules ");
    size_t list_start = out->length;
    for (uint32_t i = 0; i < interner_count(ids); i++)
        report_add_part(out, list_start, ", ", interner_key(ids, i).data);
}

void report_add_unchecked(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t start = out->length;
    add_blank_targets(out, diagnosis->bundle);
    add_unchecked_topics(out, start, &diagnosis->coverage);
    add_skipped_rules(out, start, diagnosis);
}
