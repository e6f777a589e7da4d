#include "report/report_phrases.h"

#include <math.h>

#include "base/interner.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "facts/stacks/function_name.h"

void report_add_short_name(struct buffer *out, const char *function) {
    AUTO(arena) scratch = arena_new();
    buffer_add_text(out, function_name_shorten(scratch, function));
}

static void add_word(struct buffer *out, const char *word) {
    buffer_add_byte(out, ' ');
    text_add_shell_word(out, bytes_of(word));
}

void report_add_command(struct buffer *out, const struct report *report, const struct finding *finding) {
    if (finding->reproduce.count == 0)
        return;
    buffer_add_text(out, "cprof-triage");
    add_word(out, finding->reproduce.items[0]);
    for (size_t i = 0; i < report->inputs.count; i++)
        add_word(out, report->inputs.items[i]);
    for (size_t i = 1; i < finding->reproduce.count; i++)
        add_word(out, finding->reproduce.items[i]);
    if (report->diagnosis->bundle->targets.count > 1) {
        add_word(out, "--target");
        add_word(out, finding->target->name);
    }
}

void report_add_follow_up(struct buffer *out, const struct report *report) {
    const struct diagnosis *diagnosis = report->diagnosis;
    struct texts words = diagnosis->coverage.follow_up;
    if (diagnosis->verdict != VERDICT_INSUFFICIENT || words.count == 0)
        return;
    text_add_shell_word(out, bytes_of(words.items[0]));
    for (size_t i = 1; i < words.count; i++) {
        if (strcmp(words.items[i], "INPUT") != 0) {
            add_word(out, words.items[i]);
            continue;
        }
        for (size_t input = 0; input < report->inputs.count; input++)
            add_word(out, report->inputs.items[input]);
    }
}

void report_add_part(struct buffer *out, size_t start, const char *separator, const char *part) {
    if (*part)
        buffer_printf(out, "%s%s", out->length > start ? separator : "", part);
}

void report_add_count(struct buffer *out, size_t count, const char *noun) {
    buffer_printf(out, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

static size_t count_duplicates(const struct finding *finding) {
    size_t count = 0;
    for (const struct finding *other = finding->duplicates; other; other = other->next)
        count++;
    return count;
}

void report_add_other_targets(struct buffer *out, const struct finding *finding, size_t max_names) {
    size_t count = count_duplicates(finding);
    if (count == 0)
        return;
    buffer_printf(out, "The figures are those of %s. The same is on", finding->target->name);
    size_t shown = 0;
    for (const struct finding *other = finding->duplicates; other && shown < max_names; other = other->next) {
        if (shown > 0)
            buffer_add_text(out, other->next ? "," : " and");
        buffer_printf(out, " %s", other->target->name);
        shown++;
    }
    if (shown < count)
        buffer_printf(out, " and %zu more", count - shown);
}

void report_add_title(struct buffer *out, const struct report *report, const struct finding *finding) {
    size_t all = report->diagnosis->bundle->targets.count;
    size_t affected = count_duplicates(finding) + 1;
    if (affected == 2)
        buffer_printf(out, "%s and %s: ", finding->target->name, finding->duplicates->target->name);
    else if (affected > 2 && affected == all)
        buffer_printf(out, "All %zu targets: ", all);
    else if (affected > 2)
        buffer_printf(out, "%zu of %zu targets: ", affected, all);
    else if (all > 1)
        buffer_printf(out, "%s: ", finding->target->name);
    buffer_add_text(out, finding->title);
}

void report_add_comparison(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t count = 0;
    for (const struct finding *change = diagnosis->changes; change; change = change->next)
        count++;
    if (count)
        report_add_count(out, count, "change");
    else
        buffer_add_text(out, "No change beyond noise");
    buffer_printf(out, " since %s", diagnosis->baseline->path);
}

const char *report_topic(const struct rule *rule) {
    struct bytes name = bytes_of(rule->table->name);
    bytes_consume(&name, "changes.");
    return name.data;
}

bool report_is_comparison(const struct diagnosis *diagnosis, const struct rule *rule) {
    return diagnosis->baseline && bytes_starts_with(bytes_of(rule->table->name), "changes.");
}

void report_add_uncompared(struct buffer *out, const struct diagnosis *diagnosis) {
    AUTO(interner) seen = interner_new();
    size_t start = out->length;
    vec_each(skipped, &diagnosis->skipped) {
        if (!report_is_comparison(diagnosis, skipped->rule))
            continue;
        const char *topic = report_topic(skipped->rule);
        if (interner_find(seen, bytes_of(topic)) != INTERNER_NOT_FOUND)
            continue;
        interner_add(seen, bytes_of(topic));
        report_add_part(out, start, "; ", topic);
        buffer_printf(out, " (%s)", skipped->reason);
    }
}

void report_add_heading(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct bundle *bundle = diagnosis->bundle;
    const struct bundle_target *target = bundle->targets.items[0];
    size_t start = out->length;
    report_add_part(out, start, "", target->service);
    report_add_part(out, start, " ", target->version);
    if (bundle->targets.count > 1)
        buffer_printf(out, "%s%zu targets", out->length > start ? " on " : "", bundle->targets.count);
    else
        report_add_part(out, start, " on ", target->name);
    if (out->length == start)
        buffer_add_text(out, bundle->path);
    if (bundle->start) {
        buffer_add_text(out, " · ");
        if (bundle->duration)
            buffer_printf(out, "%s from ", units_duration(timestamp_seconds(bundle->duration)).text);
        buffer_add_text(out, timestamp_format(bundle->start, TIMESTAMP_MINUTE).text);
    }
    if (!isnan(diagnosis->cores))
        buffer_printf(out, " · %s core%s", units_number(diagnosis->cores).text, diagnosis->cores == 1 ? "" : "s");
}
