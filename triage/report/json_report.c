/* The JSON report, schema 1. Keys may be added, but never changed or removed. */
#include <math.h>

#include "base/timestamp.h"
#include "engine/fingerprint.h"
#include "report/overview.h"
#include "report/report_phrases.h"

static void add_trigger(cJSON *object, const struct bundle_trigger *trigger) {
    json_add_text(object, "cause", trigger->cause);
    json_add_text(object, "condition", trigger->condition);
    json_add_text(object, "readings", trigger->readings);
    json_add_text(object, "target", trigger->target);
    display_add_time(object, "time", trigger->time);
    display_add_time(object, "since", trigger->since);
}

static void add_header(cJSON *object, const struct bundle *bundle) {
    if (bundle->ticket)
        json_add_text(object, "ticket", bundle->ticket);
    if (bundle->note)
        json_add_text(object, "note", bundle->note);
    if (bundle->trigger.cause)
        add_trigger(cJSON_AddObjectToObject(object, "trigger"), &bundle->trigger);
    if (bundle->dropped.count == 0)
        return;
    cJSON *paths = cJSON_AddArrayToObject(object, "dropped");
    vec_each(dropped, &bundle->dropped)
        json_add_text(paths, NULL, dropped->path);
}

static void add_bundle(cJSON *object, const struct bundle *bundle) {
    json_add_text(object, "path", bundle->path);
    json_add_text(object, "layout", bundle->layout);
    display_add_time(object, "start", bundle->start);
    cJSON_AddNumberToObject(object, "duration_s", round(timestamp_seconds(bundle->duration) * 1000) / 1000);
    add_header(object, bundle);
    cJSON *targets = cJSON_AddArrayToObject(object, "targets");
    vec_each(target, &bundle->targets) {
        cJSON *item = json_add_object(targets);
        json_add_text(item, "name", (*target)->name);
        json_add_text(item, "service", (*target)->service);
        json_add_text(item, "version", (*target)->version);
    }
}

static void add_evidence(cJSON *object, const struct finding *finding) {
    cJSON *evidence = cJSON_AddArrayToObject(object, "evidence");
    for (size_t i = 0; i < finding->evidence_count; i++) {
        cJSON *item = json_add_object(evidence);
        json_add_text(item, "text", finding->evidence[i].text);
        json_add_text(item, "file", finding->evidence[i].file ? finding->evidence[i].file : "");
    }
    cJSON *stack = cJSON_AddArrayToObject(object, "stack");
    for (size_t i = 0; i < finding->stack.count; i++)
        json_add_text(stack, NULL, finding->stack.items[i]);
    cJSON *trend = cJSON_AddArrayToObject(object, "trend");
    for (size_t i = 0; i < finding->trend.count; i++)
        cJSON_AddItemToArray(trend, cJSON_CreateNumber(round(finding->trend.items[i] * 1000) / 1000));
}

static void add_findings(cJSON *array, const struct report *report, const struct finding *first) {
    for (const struct finding *finding = first; finding; finding = finding->next) {
        cJSON *object = json_add_object(array);
        json_add_text(object, "rule", finding->rule->id);
        json_add_text(object, "kind", finding->rule->kind);
        json_add_text(object, "severity", rule_severity_name(finding->severity));
        json_add_text(object, "target", finding->target->name);
        if (finding->process)
            json_add_text(object, "process", finding->process);
        json_add_text(object, "culprit", finding->culprit);
        json_add_text(object, "title", finding->title);
        json_add_text(object, "fingerprint", fingerprint_of(finding).text);
        add_evidence(object, finding);
        json_add_text(object, "advice", finding->advice);
        json_add_text(object, "link", finding->rule->link ? finding->rule->link : "");
        AUTO_BUFFER command = {0};
        report_add_command(&command, report, finding);
        json_add_text(object, "reproduce", buffer_text(&command));
        add_findings(cJSON_AddArrayToObject(object, "effects"), report, finding->effects);
        if (finding->duplicates)
            add_findings(cJSON_AddArrayToObject(object, "alike"), report, finding->duplicates);
    }
}

/* Adds the value of the first of `names`, which spaces separate, that is a column of the change's row; or null. */
static void add_cell(cJSON *object, const char *key, const struct finding *change, const char *names) {
    const struct schema_column *column = NULL;
    for (struct bytes rest = bytes_of(names); rest.length && !column;)
        column = schema_find_column(change->rule->table, bytes_word(&rest));
    if (!column) {
        cJSON_AddNullToObject(object, key);
        return;
    }
    struct value value = schema_cell(column, change->row);
    if (value.missing)
        cJSON_AddNullToObject(object, key);
    else if (value_is_number(column->type))
        display_add_measure(object, key, value.number);
    else
        json_add_text(object, key, value.text);
}

static void add_changes(cJSON *root, const struct diagnosis *diagnosis) {
    add_bundle(cJSON_AddObjectToObject(root, "baseline"), diagnosis->baseline);
    cJSON *array = cJSON_AddArrayToObject(root, "changes");
    for (const struct finding *change = diagnosis->changes; change; change = change->next) {
        cJSON *object = json_add_object(array);
        json_add_text(object, "rule", change->rule->id);
        json_add_text(object, "topic", report_topic(change->rule));
        json_add_text(object, "target", change->target->name);
        add_cell(object, "name", change, "function name text");
        json_add_text(object, "title", change->title);
        add_cell(object, "before", change, "before");
        add_cell(object, "after", change, "after");
        add_cell(object, "error", change, "error");
    }
}

static void add_uncovered(cJSON *root, const struct report *report) {
    const struct coverage *coverage = &report->diagnosis->coverage;
    cJSON *list = cJSON_AddArrayToObject(root, "uncovered");
    for (size_t i = 0; i < coverage->topic_count; i++)
        if (coverage->topics[i].uncovered)
            json_add_text(list, NULL, coverage->topics[i].check->covers);
    AUTO_BUFFER command = {0};
    report_add_follow_up(&command, report);
    json_add_text(root, "follow_up", buffer_text(&command));
}

void json_report_print(const struct report *report, const struct terminal *terminal) {
    const struct diagnosis *diagnosis = report->diagnosis;
    AUTO(cJSON) root = alloc_check(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "schema", 1);
    add_bundle(cJSON_AddObjectToObject(root, "bundle"), diagnosis->bundle);
    json_add_text(root, "verdict", diagnosis_verdict_name(diagnosis->verdict));
    if (diagnosis->verdict == VERDICT_INSUFFICIENT)
        add_uncovered(root, report);
    add_findings(cJSON_AddArrayToObject(root, "findings"), report, diagnosis->findings);
    if (diagnosis->baseline)
        add_changes(root, diagnosis);
    AUTO(overview) overview = overview_new(diagnosis);
    overview_add_json(cJSON_AddObjectToObject(root, "glance"), overview);
    cJSON *list = cJSON_AddArrayToObject(root, "skipped");
    vec_each(skipped, &diagnosis->skipped) {
        cJSON *item = json_add_object(list);
        json_add_text(item, "rule", skipped->rule->id);
        json_add_text(item, "target", skipped->target->name);
        json_add_text(item, "reason", skipped->reason);
    }
    list = cJSON_AddArrayToObject(root, "problems");
    vec_each(problem, &diagnosis->bundle->problems) {
        cJSON *item = json_add_object(list);
        json_add_text(item, "kind", problem_kind_name(problem->kind));
        json_add_text(item, "file", problem->file);
        json_add_text(item, "message", problem->message);
    }
    AUTO_FREE char *text = json_print_escaped(root);
    fprintf(terminal->out, "%s\n", text);
}
