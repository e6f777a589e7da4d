#include "report/index/batch_index.h"

#include "base/interner.h"
#include "report/report_phrases.h"

enum { MIN_BUNDLES_FOR_OUTLIER = 5 };

struct batch_index *batch_index_new(void) {
    struct batch_index *index = xcalloc(1, sizeof *index);
    index->arena = arena_new();
    index->fingerprints = interner_new();
    return index;
}

void batch_index_free(struct batch_index *index) {
    vec_each(cause, &index->causes)
        vec_free(&cause->bundles);
    vec_free(&index->causes);
    vec_free(&index->bundles);
    interner_free(index->fingerprints);
    arena_free(index->arena);
    free(index);
}

static struct bytes text_at(const cJSON *document, const char *path) {
    const char *text = json_text(document, path);
    return bytes_of(text ? text : "");
}

static void add_finding(struct batch_index *index, const cJSON *finding, bool leading) {
    enum severity severity = SEVERITY_CRITICAL;
    while (severity > SEVERITY_INFO && !bytes_is(text_at(finding, "severity"), rule_severity_name(severity)))
        severity--;
    if (severity == SEVERITY_INFO)
        return;
    uint32_t id = interner_add(index->fingerprints, text_at(finding, "fingerprint"));
    struct batch_index_cause *cause = vec_at(&index->causes, id);
    if (severity > cause->severity) {
        cause->fingerprint = interner_key(index->fingerprints, id).data;
        cause->kind = arena_copy(index->arena, text_at(finding, "kind"));
        cause->culprit = arena_copy(index->arena, text_at(finding, "culprit"));
        cause->title = arena_copy(index->arena, text_at(finding, "title"));
        cause->advice = arena_copy(index->arena, text_at(finding, "advice"));
        cause->severity = severity;
    }
    if (leading)
        cause->leading++;
    /* A bundle may have a cause twice. Only the first counts, which is the more severe. */
    if (cause->bundles.count && vec_last(&cause->bundles)->bundle == index->bundles.count)
        return;
    struct batch_index_member member = {index->bundles.count, severity,
                                        arena_copy(index->arena, text_at(finding, "title"))};
    vec_push(&cause->bundles, member);
    if (severity == SEVERITY_CRITICAL)
        cause->critical++;
    if (strcmp(member.title, cause->bundles.items[0].title) != 0)
        cause->titles_differ = true;
}

static bool is_damaged(const cJSON *report) {
    const cJSON *problems = json_at(report, "problems");
    const cJSON *problem = NULL;
    cJSON_ArrayForEach(problem, problems) {
        struct bytes kind = text_at(problem, "kind");
        if (!bytes_is(kind, problem_kind_name(PROBLEM_NOT_COLLECTED)) &&
            !bytes_is(kind, problem_kind_name(PROBLEM_OTHER)))
            return true;
    }
    return false;
}

static const char *describe(struct arena *arena, const struct batch_index_bundle *bundle, const cJSON *report) {
    AUTO_BUFFER text = {0};
    report_add_part(&text, 0, "", text_at(report, "bundle.targets.0.service").data);
    report_add_part(&text, 0, " ", text_at(report, "bundle.targets.0.version").data);
    if (bundle->ticket) {
        report_add_part(&text, 0, ", ", "ticket ");
        buffer_add_text(&text, bundle->ticket);
    }
    if (bundle->damaged)
        report_add_part(&text, 0, ", ", "damaged");
    if (bundle->lead) {
        report_add_part(&text, 0, ", ", "lead: ");
        buffer_add_text(&text, bundle->lead);
    }
    return arena_copy(arena, buffer_bytes(&text));
}

void batch_index_add(struct batch_index *index, const cJSON *report, const char *file) {
    const cJSON *findings = json_at(report, "findings");
    const cJSON *finding = NULL;
    cJSON_ArrayForEach(finding, findings)
        add_finding(index, finding, finding == findings->child);
    struct bytes ticket = text_at(report, "bundle.ticket");
    struct batch_index_bundle bundle = {.path = arena_copy(index->arena, text_at(report, "bundle.path")),
                                        .report = file ? arena_copy(index->arena, bytes_of(file)) : NULL,
                                        .ticket = ticket.length ? arena_copy(index->arena, ticket) : NULL,
                                        .verdict = diagnosis_verdict_of(text_at(report, "verdict").data),
                                        .damaged = is_damaged(report)};
    if (bundle.verdict == VERDICT_INSUFFICIENT && json_text(report, "findings.0.title"))
        bundle.lead = arena_copy(index->arena, text_at(report, "findings.0.title"));
    bundle.description = describe(index->arena, &bundle, report);
    vec_push(&index->bundles, bundle);
}

void batch_index_add_failure(struct batch_index *index, const char *path, const char *reason) {
    AUTO_FREE char *prefix = xasprintf("%s: ", path);
    struct bytes cause = bytes_of(reason);
    bytes_consume(&cause, prefix);
    vec_push(&index->bundles, (struct batch_index_bundle){.path = arena_copy(index->arena, bytes_of(path)),
                                                          .description = arena_copy(index->arena, cause),
                                                          .failed = true});
}

static int most_widespread_first(const void *left, const void *right) {
    const struct batch_index_cause *a = left;
    const struct batch_index_cause *b = right;
    if (a->bundles.count != b->bundles.count)
        return COMPARE(b->bundles.count, a->bundles.count);
    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (a->leading != b->leading)
        return COMPARE(b->leading, a->leading);
    return strcmp(a->fingerprint, b->fingerprint);
}

void batch_index_finish(struct batch_index *index) {
    vec_sort(&index->causes, most_widespread_first);
}

bool batch_index_is_in(const struct batch_index_bundle *bundle, enum batch_index_group group) {
    if (bundle->failed)
        return group == BATCH_INDEX_FAILED;
    if (bundle->verdict == VERDICT_HEALTHY)
        return group == BATCH_INDEX_HEALTHY;
    return bundle->verdict == VERDICT_INSUFFICIENT && group == BATCH_INDEX_INSUFFICIENT;
}

size_t batch_index_count(const struct batch_index *index, enum batch_index_group group) {
    size_t count = 0;
    vec_each(bundle, &index->bundles)
        if (batch_index_is_in(bundle, group))
            count++;
    return count;
}

const char *batch_index_group_name(enum batch_index_group group) {
    static const char *const names[] = {"Healthy", "Too little to judge", "Not read"};
    return names[group];
}

void batch_index_add_summary(struct buffer *out, const struct batch_index *index) {
    size_t counts[VERDICT_CRITICAL + 1] = {0};
    size_t damaged = 0;
    vec_each(bundle, &index->bundles) {
        if (!bundle->failed)
            counts[bundle->verdict]++;
        if (bundle->damaged)
            damaged++;
    }
    report_add_count(out, index->bundles.count, "bundle");
    buffer_add_text(out, ", ");
    report_add_count(out, index->causes.count, "cause");
    const char *separator = ": ";
    for (enum verdict verdict = VERDICT_CRITICAL + 1; verdict-- > 0;) {
        if (counts[verdict] == 0)
            continue;
        buffer_printf(out, "%s%zu %s", separator, counts[verdict], diagnosis_verdict_name(verdict));
        separator = ", ";
    }
    if (batch_index_count(index, BATCH_INDEX_FAILED))
        buffer_printf(out, "%s%zu not read", separator, batch_index_count(index, BATCH_INDEX_FAILED));
    if (damaged)
        buffer_printf(out, "; %zu damaged", damaged);
}

static bool severities_differ(const struct batch_index_cause *cause) {
    return cause->critical > 0 && cause->critical < cause->bundles.count;
}

void batch_index_add_cause_counts(struct buffer *out, const struct batch_index *index,
                                  const struct batch_index_cause *cause) {
    report_add_count(out, cause->bundles.count, "bundle");
    if (cause->bundles.count == 1 && index->bundles.count >= MIN_BUNDLES_FOR_OUTLIER &&
        index->causes.count * 2 <= index->bundles.count)
        buffer_add_text(out, " (an outlier)");
    if (severities_differ(cause))
        buffer_printf(out, ", %zu critical and %zu warning", cause->critical, cause->bundles.count - cause->critical);
    else
        buffer_printf(out, ", %s", rule_severity_name(cause->severity));
}

void batch_index_add_member(struct buffer *out, const struct batch_index *index, const struct batch_index_cause *cause,
                            const struct batch_index_member *member) {
    size_t start = out->length;
    if (severities_differ(cause))
        buffer_add_text(out, rule_severity_name(member->severity));
    if (cause->titles_differ)
        report_add_part(out, start, ": ", member->title);
    report_add_part(out, start, " · ", index->bundles.items[member->bundle].description);
}
