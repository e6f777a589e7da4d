/* The wording that all formats share. */
#include "report/report.h"

#include <ctype.h>
#include <math.h>

#include "base/interner.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "views/name.h"

void report_add_short_name(struct buffer *out, const char *function) {
    AUTO(arena) scratch = arena_new();
    buffer_add_text(out, name_shorten(scratch, function));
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

static void add_part(struct buffer *out, size_t start, const char *separator, const char *part) {
    if (*part)
        buffer_printf(out, "%s%s", out->length > start ? separator : "", part);
}

static size_t count_alike(const struct finding *finding) {
    size_t count = 0;
    for (const struct finding *other = finding->alike; other; other = other->next)
        count++;
    return count;
}

void report_add_sharers(struct buffer *out, const struct finding *finding, size_t most) {
    size_t count = count_alike(finding), shown = 0;
    if (count)
        buffer_printf(out, "The figures are those of %s. The same is on", finding->target->name);
    for (const struct finding *other = finding->alike; other && shown < most; other = other->next, shown++)
        buffer_printf(out, "%s %s", shown == 0 ? "" : other->next ? "," : " and", other->target->name);
    if (shown < count)
        buffer_printf(out, " and %zu more", count - shown);
}

void report_add_title(struct buffer *out, const struct report *report, const struct finding *finding) {
    size_t all = report->diagnosis->bundle->targets.count, sharing = count_alike(finding) + 1;
    if (sharing == 2)
        buffer_printf(out, "%s and %s: ", finding->target->name, finding->alike->target->name);
    else if (sharing > 2 && sharing == all)
        buffer_printf(out, "All %zu targets: ", all);
    else if (sharing > 2)
        buffer_printf(out, "%zu of %zu targets: ", sharing, all);
    else if (all > 1)
        buffer_printf(out, "%s: ", finding->target->name);
    buffer_add_text(out, finding->title);
}

void report_add_verdict(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t alarms = 0;
    for (const struct finding *finding = diagnosis->findings; finding; finding = finding->next)
        alarms += finding->severity > SEVERITY_INFO;
    for (const char *letter = diagnosis_verdict_name(diagnosis->verdict); *letter; letter++)
        buffer_add_byte(out, (char)toupper(*letter));
    if (alarms)
        buffer_printf(out, ": %zu finding%s", alarms, alarms == 1 ? "" : "s");
    else if (diagnosis->verdict == VERDICT_HEALTHY)
        buffer_add_text(out, ": nothing wrong in what could be checked");
    else
        buffer_add_text(out, ": there is no profile to judge the service by");
}

void report_add_comparison(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t count = 0;
    for (const struct finding *change = diagnosis->changes; change; change = change->next)
        count++;
    if (count)
        buffer_printf(out, "%zu change%s since %s", count, count == 1 ? "" : "s", diagnosis->baseline->path);
    else
        buffer_printf(out, "No change beyond noise since %s", diagnosis->baseline->path);
}

const char *report_topic(const struct rule *rule) {
    struct bytes name = bytes_of(rule->table->name);
    bytes_consume(&name, "changes.");
    return name.data;
}

static bool compares(const struct diagnosis *diagnosis, const struct rule *rule) {
    return diagnosis->baseline && report_topic(rule) != rule->table->name;
}

void report_add_uncompared(struct buffer *out, const struct diagnosis *diagnosis) {
    AUTO(interner) seen = interner_new();
    size_t start = out->length;
    vec_each(skipped, &diagnosis->skipped) {
        uint32_t known = interner_count(seen);
        if (!compares(diagnosis, skipped->rule) || interner_add(seen, bytes_of(report_topic(skipped->rule))) < known)
            continue;
        add_part(out, start, "; ", report_topic(skipped->rule));
        buffer_printf(out, " (%s)", skipped->reason);
    }
}

void report_add_heading(struct buffer *out, const struct diagnosis *diagnosis) {
    const struct bundle *bundle = diagnosis->bundle;
    const struct target *target = bundle->targets.items[0];
    size_t start = out->length;
    add_part(out, start, "", target->service);
    add_part(out, start, " ", target->version);
    if (bundle->targets.count > 1)
        buffer_printf(out, "%s%zu targets", out->length > start ? " on " : "", bundle->targets.count);
    else
        add_part(out, start, " on ", target->name);
    if (out->length == start)
        buffer_add_text(out, bundle->path);
    if (bundle->start && bundle->duration)
        buffer_printf(out, " · %s from", units_duration(timestamp_seconds(bundle->duration)).text);
    if (bundle->start)
        buffer_printf(out, "%s %s", bundle->duration ? "" : " ·",
                      timestamp_format(bundle->start, TIMESTAMP_MINUTE).text);
    if (!isnan(diagnosis->cores))
        buffer_printf(out, " · %s core%s", units_number(diagnosis->cores).text, diagnosis->cores == 1 ? "" : "s");
}

void report_add_fine(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t start = out->length;
    vec_each(fine, &diagnosis->fine) {
        add_part(out, start, ", ", fine->check->name);
        if (fine->detail)
            buffer_printf(out, " (%s)", fine->detail);
    }
}

/* The topic that goes unchecked with this rule, or with its topic's leading rule; NULL if the rule stands alone. */
static const struct skipped *leading_skip(const struct diagnosis *diagnosis, const struct skipped *skipped) {
    const struct rulebook *book = diagnosis->book;
    const struct rule *lead = NULL;
    for (size_t i = 0; skipped->rule->check && i < book->check_count; i++)
        lead = strcmp(book->checks[i].name, skipped->rule->check) == 0 ? book->checks[i].lead : lead;
    const struct skipped *other = skipped;
    while (other > diagnosis->skipped.items && other[-1].target == skipped->target)
        other--;
    for (; other < diagnosis->skipped.items + diagnosis->skipped.count && other->target == skipped->target; other++)
        if (other->rule == lead)
            return other;
    return NULL;
}

/* In a fleet, what such a target lacks says nothing of the others. */
static bool is_blank(const struct diagnosis *diagnosis, const struct target *target) {
    const struct evidence *evidence = &target->evidence;
    return diagnosis->bundle->targets.count > 1 && !evidence->profiles.count && !evidence->series.all.count &&
           !log_line_count(&evidence->log);
}

/* As in " on 2 targets", where the others could be judged by that rule. */
static void add_extent(struct buffer *out, const struct diagnosis *diagnosis, const struct rule *rule) {
    size_t skipped = 0, judged = 0;
    vec_each(each, &diagnosis->skipped)
        skipped += each->rule == rule && !is_blank(diagnosis, each->target);
    vec_each(target, &diagnosis->bundle->targets)
        judged += !is_blank(diagnosis, *target);
    if (skipped < judged)
        buffer_printf(out, " on %zu target%s", skipped, skipped == 1 ? "" : "s");
}

static void add_blanks(struct buffer *out, const struct diagnosis *diagnosis) {
    size_t count = 0;
    const char *name = NULL;
    vec_each(target, &diagnosis->bundle->targets)
        if (is_blank(diagnosis, *target) && count++ == 0)
            name = (*target)->name;
    if (count > 1)
        buffer_printf(out, "%s and %zu more (no evidence)", name, count - 1);
    else if (count)
        buffer_printf(out, "%s (no evidence)", name);
}

void report_add_unchecked(struct buffer *out, const struct diagnosis *diagnosis) {
    AUTO(interner) seen = interner_new();
    AUTO(interner) reasons = interner_new();
    AUTO_VEC(struct buffer) topics = {0};
    AUTO_BUFFER single_rules = {0};
    vec_each(skipped, &diagnosis->skipped) {
        const struct skipped *lead = leading_skip(diagnosis, skipped);
        uint32_t known = interner_count(seen);
        if (compares(diagnosis, skipped->rule) || is_blank(diagnosis, skipped->target) ||
            interner_add(seen, bytes_of(lead ? skipped->rule->check : skipped->rule->id)) < known)
            continue;
        struct buffer *list = lead ? vec_at(&topics, interner_add(reasons, bytes_of(lead->reason))) : &single_rules;
        add_part(list, 0, ", ", lead ? skipped->rule->check : skipped->rule->id);
        if (lead)
            add_extent(list, diagnosis, lead->rule);
    }
    size_t start = out->length;
    add_blanks(out, diagnosis);
    for (uint32_t i = 0; i < topics.count; i++) {
        add_part(out, start, "; ", buffer_text(&topics.items[i]));
        buffer_printf(out, " (%s)", interner_key(reasons, i).data);
        buffer_free(&topics.items[i]);
    }
    if (single_rules.length)
        buffer_printf(out, "%sthe rule%s %s", out->length > start ? "; " : "",
                      bytes_contains(buffer_bytes(&single_rules), ", ") ? "s" : "", buffer_text(&single_rules));
}
