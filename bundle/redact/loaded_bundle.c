#include "redact/loaded_bundle.h"

#include "base/ascii.h"
#include "base/interner.h"
#include "redact/json_document.h"

struct bundle_masker {
    struct redactor *redactor;
    struct pool *pool;
    /* Many samples share their labels, so each distinct value and label set is masked once. */
    struct interner *pairs;       /* a label's key and value, as two string ids */
    VEC(string_id) masked_values; /* by the pair's id; 0 if not yet masked */
    VEC(labels_id) masked_labels; /* by labels_id; 0 if not yet masked */
};

static void mask_text(struct redactor *redactor, struct arena *arena, const char **text) {
    if (!*text)
        return;
    AUTO_FREE char *masked = redact_text(redactor, *text);
    if (strcmp(masked, *text) != 0)
        *text = arena_copy(arena, bytes_of(masked));
}

static void mask_field(struct bundle_masker *masker, const char **text) {
    mask_text(masker->redactor, pool_arena(masker->pool), text);
}

/* `key` is 0 for a string that is not a label's value. */
static string_id mask_value(struct bundle_masker *masker, string_id key, string_id value) {
    string_id pair[] = {key, value};
    string_id *masked = vec_at(&masker->masked_values, interner_add(masker->pairs, KEY_OF(pair)));
    if (*masked)
        return *masked;
    *masked = value;
    AUTO_FREE char *text = xstrdup(pool_string(masker->pool, value));
    if (redact_label(masker->redactor, bytes_of(pool_string(masker->pool, key)), text, strlen(text)))
        *masked = pool_add_string(masker->pool, bytes_of(text));
    return *masked;
}

static labels_id mask_labels(struct bundle_masker *masker, labels_id id) {
    if (id == 0)
        return 0;
    labels_id *result = vec_at(&masker->masked_labels, id);
    if (*result)
        return *result;
    struct labels labels = pool_labels(masker->pool, id);
    AUTO_VEC(struct label) masked = {0};
    bool changed = false;
    for (size_t i = 0; i < labels.count; i++) {
        struct label label = labels.items[i];
        if (label.text)
            label.text = mask_value(masker, label.key, label.text);
        if (label.text != labels.items[i].text)
            changed = true;
        vec_push(&masked, label);
    }
    *result = changed ? pool_add_labels(masker->pool, masked.items, masked.count) : id;
    return *result;
}

static void mask_profile(struct bundle_masker *masker, struct profile *profile) {
    vec_each(sample, &profile->samples)
        sample->labels = mask_labels(masker, sample->labels);
    vec_each(thread, &profile->threads)
        thread->sample.labels = mask_labels(masker, thread->sample.labels);
    vec_each(comment, &profile->comments)
        *comment = mask_value(masker, 0, *comment);
}

static bool is_plain_metric_byte(char c) {
    return ascii_is_lower(c) || ascii_is_digit(c) || c == '_' || c == '.';
}

static void mask_series(struct bundle_masker *masker, struct series *series) {
    series->labels = mask_labels(masker, series->labels);
    /* Expvar and go-metrics build names from data, such as a database's address. */
    if (!ascii_all(bytes_of(pool_string(masker->pool, series->name)), is_plain_metric_byte))
        series->name = mask_value(masker, 0, series->name);
}

void redact_log(struct redactor *redactor, struct arena *arena, struct log *log) {
    vec_each(template, &log->templates) {
        mask_text(redactor, arena, &template->text);
        mask_text(redactor, arena, &template->example);
    }
    vec_each(request, &log->requests) {
        mask_text(redactor, arena, &request->pattern);
        mask_text(redactor, arena, &request->client);
    }
}

static void mask_evidence(struct bundle_masker *masker, struct evidence *evidence) {
    vec_each(profile, &evidence->profiles)
        mask_profile(masker, *profile);
    vec_each(series, &evidence->series.all)
        mask_series(masker, series);
    redact_log(masker->redactor, pool_arena(masker->pool), &evidence->log);
    vec_each(record, &evidence->records)
        redact_document(masker->redactor, record->document);
    vec_each(event, &evidence->events) {
        mask_field(masker, &event->message);
        mask_field(masker, &event->pattern);
        mask_field(masker, &event->detail);
    }
}

void redact_bundle(struct bundle *bundle) {
    AUTO(redactor) redactor = redactor_new();
    AUTO(interner) pairs = interner_new();
    struct bundle_masker masker = {.redactor = redactor, .pool = bundle->pool, .pairs = pairs};
    vec_each(each, &bundle->targets) {
        struct bundle_target *target = *each;
        mask_evidence(&masker, &target->evidence);
        mask_field(&masker, &target->version);
        mask_field(&masker, &target->address);
        vec_each(event, &target->run_events)
            mask_field(&masker, &event->message);
        vec_each(absence, &target->absent)
            mask_field(&masker, &absence->reason);
    }
    vec_each(member, &bundle->members)
        mask_field(&masker, &member->note);
    vec_each(problem, &bundle->problems)
        mask_field(&masker, &problem->message);
    mask_field(&masker, &bundle->ticket);
    mask_field(&masker, &bundle->note);
    mask_field(&masker, &bundle->trigger.condition);
    mask_field(&masker, &bundle->trigger.readings);
    vec_free(&masker.masked_values);
    vec_free(&masker.masked_labels);
}

struct error *redact_error(struct error *err) {
    if (!err)
        return NULL;
    AUTO(redactor) redactor = redactor_new();
    AUTO_FREE char *masked = redact_text(redactor, error_message(err));
    error_free(err);
    return error_new("%s", masked);
}
