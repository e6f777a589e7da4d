/* What went wrong with a target, or was left out: for the manifest, and for the user. */
#include "core/message_dedup.h"

/* Long enough for the answers to one snapshot's requests to come in. */
#define REFUSALS_DELAY SECOND

static void add_entry(struct target *target, const char *list, enum capture capture, const char *file,
                      const char *text) {
    bool is_note = strcmp(list, "notes") == 0;
    AUTO_FREE char *path = file ? target_path(target, file) : NULL;
    AUTO_FREE char *masked = redact_text(target->run->redactor, text);
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "target", target->name);
    json_add_text(entry, "capture", capture == CAPTURE_NONE ? "" : capture_name(capture));
    if (!is_note)
        json_add_text(entry, "file", path ? path : "");
    cJSON_AddItemToObject(entry, "time", manifest_time(run_date(target->run)));
    json_add_text(entry, is_note ? "text" : "reason", masked);
    manifest_add(target->run->manifest, list, entry);
}

static bool is_news(struct target *target, const char *text) {
    uint32_t known = interner_count(target->printed_messages);
    return interner_add(target->printed_messages, bytes_of(text)) == known;
}

void target_reset_warnings(struct target *target) {
    interner_free(target->printed_messages);
    target->printed_messages = interner_new();
}

void target_warn(struct target *target, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    if (is_news(target, text))
        message_dedup_add(target, MESSAGE_WARNING, "%s", text);
}

static void give_hints(struct target *target, const char *reason) {
    for (size_t i = 0; target->service && i < target->service->hint_count; i++)
        if (regex_matches(target->service->hints[i].match, bytes_of(reason)))
            target_warn(target, "%s", target->service->hints[i].text);
}

void target_fail(struct target *target, enum capture capture, const char *file, const char *format, ...) {
    if (target->run->phase == RUN_SWITCHING)
        return;
    AUTO_FREE char *reason = FORMAT_VARARGS(format);
    target->run->failure_count++;
    add_entry(target, "failed", capture, file, reason);
    if (target->unreachable || !is_news(target, reason))
        return;
    if (capture == CAPTURE_NONE)
        message_dedup_add(target, MESSAGE_WARNING, "%s", reason);
    else
        message_dedup_add(target, MESSAGE_WARNING, "%s: %s", capture_name(capture), reason);
    give_hints(target, reason);
}

bool target_check(struct target *target, enum capture capture, const char *file, struct error *err) {
    AUTO(error) held = err;
    if (held)
        target_fail(target, capture, file, "%s", error_message(held));
    return !held;
}

void target_absent(struct target *target, enum capture capture, const char *file, const char *format, ...) {
    AUTO_FREE char *reason = FORMAT_VARARGS(format);
    add_entry(target, "absent", capture, file, reason);
}

void target_note(struct target *target, enum capture capture, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    add_entry(target, "notes", capture, NULL, text);
}

static void add_need(struct refusals *refusals, const char *needs) {
    vec_each(known, &refusals->needs)
        if (strcmp(*known, needs) == 0)
            return;
    vec_push(&refusals->needs, needs);
}

void target_refuse(struct target *target, enum capture capture, const char *file, long status, const char *needs) {
    AUTO_FREE char *reason =
        xasprintf("refused (HTTP %ld)%s%s", status, needs ? "; it needs " : "", needs ? needs : "");
    target->run->failure_count++;
    add_entry(target, "failed", capture, file, reason);

    struct refusals *refusals = &target->refusals;
    AUTO_FREE char *key = xasprintf("%s %s", capture_name(capture), reason);
    if (target->unreachable || !is_news(target, key))
        return;
    if (!refusals->captures)
        loop_arm(target->run->loop, &refusals->timer, loop_now() + REFUSALS_DELAY);
    refusals->captures |= CAPTURE_BIT(capture);
    refusals->status = status;
    if (needs)
        add_need(refusals, needs);
}

static void add_way_out(const struct target *target, struct buffer *out) {
    const struct refusals *refusals = &target->refusals;
    const char *const *settings = target->access.settings;
    if (target->token_needs_trust) {
        buffer_add_text(out, "The token was not sent, as nothing proves who is at an address that a cluster gives. If "
                             "you trust everything in the cluster, pass --trust-discovered");
        return;
    }
    bool sent = settings[SETTING_TOKEN] || settings[SETTING_LOGIN];
    buffer_add_text(out, sent ? "The credentials that were sent don't allow it. Pass a token" : "Pass a token");
    for (size_t i = 0; i < refusals->needs.count; i++)
        buffer_printf(out, "%s %s",
                      i == 0                          ? " with"
                      : i + 1 < refusals->needs.count ? ","
                                                      : " and",
                      refusals->needs.items[i]);
    const char *variable = target->origin.pod ? NULL : target->service->variables[VARIABLE_TOKEN];
    bool use_variable = variable && (!target->token_withheld_reason || target->run->options->settings[SETTING_TOKEN]);
    buffer_printf(out, ", in %s or --token-file", use_variable ? variable : "CPROF_TOKEN");
    if (target->origin.pod && !sent)
        buffer_add_text(out, ", with --trust-discovered");
    if (refusals->status == 401 && !target->service->token_header)
        buffer_add_text(out, ", or a password with --basic-auth-file");
    if (target->token_withheld_reason)
        buffer_printf(out, ". The token was not sent, because %s", target->token_withheld_reason);
    if (target->service->refusal_advice)
        buffer_printf(out, ". %s", target->service->refusal_advice);
}

/* Only a token that has a header of its own gets through to a pod. */
static bool wants_removed_header(const struct target *target) {
    if (target->origin.pod)
        return !target->service->token_header;
    return target->refusals.status == 401 && address_is_behind_kubernetes(&target->access.address);
}

void target_flush_refusals(struct target *target) {
    struct refusals *refusals = &target->refusals;
    if (!refusals->captures)
        return;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "refused (HTTP %ld): ", refusals->status);
    capture_list(&text, refusals->captures);
    buffer_add_text(&text, ". ");
    if (wants_removed_header(target))
        buffer_add_text(&text,
                        "If the pod itself wants a token, this way can't work, as the API server's proxy removes "
                        "the Authorization header. Run kubectl port-forward, and name its local port");
    else
        add_way_out(target, &text);
    message_dedup_add(target, MESSAGE_WARNING, "%s", buffer_text(&text));
    refusals->captures = 0;
    refusals->needs.count = 0;
    loop_disarm(target->run->loop, &refusals->timer);
}
