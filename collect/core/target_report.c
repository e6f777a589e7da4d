/* Records a target's failures, absent files and notes in the manifest, and prints them. */
#include "core/target_report.h"

#include "core/reporter.h"

/* Long enough for the replies to one snapshot's requests to arrive. */
#define REFUSALS_DELAY SECOND

/* Refusals that have arrived, and are about to be printed as one message. */
struct refusals {
    capture_set captures;
    long status;
    VEC(const char *) needs; /* the missing permissions */
    struct timer timer;
};

struct target_messages {
    struct interner *printed; /* the messages' texts, and their ids in the run's message_dedup */
    struct refusals refusals;
};

static void on_refusals_due(void *target) {
    target_flush_refusals(target);
}

struct target_messages *target_messages_new(struct target *target) {
    struct target_messages *messages = xmalloc(sizeof *messages);
    *messages = (struct target_messages){
        .printed = interner_new(),
        .refusals.timer = {.fire = on_refusals_due, .context = target},
    };
    return messages;
}

void target_messages_free(struct target *target) {
    struct target_messages *messages = target->messages;
    loop_disarm(target->context->loop, &messages->refusals.timer);
    vec_free(&messages->refusals.needs);
    interner_free(messages->printed);
    free(messages);
}

size_t target_warning_count(const struct target *target) {
    return interner_count(target->messages->printed);
}

void target_reset_warnings(struct target *target) {
    interner_free(target->messages->printed);
    target->messages->printed = interner_new();
}

/* Remembers `key`. Returns true if it had not been seen before. */
static bool mark_printed(struct target *target, struct bytes key) {
    uint32_t known = interner_count(target->messages->printed);
    return interner_add(target->messages->printed, key) == known;
}

/* Prints "<target>: <text>". With several targets, equivalent messages are merged first. */
static void say(struct target *target, enum message_level level, const char *text) {
    struct reporter *reporter = target->reporter;
    if (target->context->target_count == 1) {
        reporter_say(reporter, level, "%s: %s", target_display_name(target), text);
        return;
    }
    uint32_t id = message_dedup_id(reporter->dedup, text, target->origin.name);
    if (mark_printed(target, KEY_OF(id)))
        message_dedup_add(reporter->dedup, id, target_display_name(target), level, text);
}

void target_inform(struct target *target, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    say(target, MESSAGE_INFO, text);
}

void target_warn(struct target *target, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    if (mark_printed(target, bytes_of(text)))
        say(target, MESSAGE_WARNING, text);
}

void target_update_manifest(struct target *target) {
    struct redactor *redactor = target->context->redactor;
    AUTO_FREE char *address = redact_text(redactor, target->has_address ? target->access.address.display : "");
    AUTO_FREE char *version = redact_text(redactor, target->version);
    AUTO_FREE char *node = redact_text(redactor, target->node);
    struct manifest_target entry = {
        .name = target->name,
        .address = address,
        .service = target_product(target),
        .version = version,
        .node = node,
        .group = target->origin.group ? target->origin.group : "",
        .folder = target->folder,
        .local = target->local,
    };
    manifest_put_target(target->reporter->manifest, entry);
}

void target_record_event(struct target *target, struct manifest_event event) {
    event.target = target->name;
    event.time = run_context_date(target->context);
    manifest_add_event(target->reporter->manifest, event);
}

void target_record_command(struct target *target, struct manifest_command command) {
    AUTO_FREE char *program = redact_text(target->context->redactor, command.program);
    command.program = program;
    manifest_set_command(target->reporter->manifest, command);
}

static void add_remark(struct target *target, enum remark_type type, enum capture capture, const char *file,
                       const char *text) {
    AUTO_FREE char *path = file ? target_path(target, file) : xstrdup("");
    AUTO_FREE char *masked = redact_text(target->context->redactor, text);
    struct manifest_remark remark = {
        .target = target->name,
        .capture = capture == CAPTURE_NONE ? "" : capture_name(capture),
        .file = path,
        .text = masked,
        .time = run_context_date(target->context),
    };
    manifest_add_remark(target->reporter->manifest, type, remark);
}

void target_absent(struct target *target, enum capture capture, const char *file, const char *format, ...) {
    AUTO_FREE char *reason = FORMAT_VARARGS(format);
    add_remark(target, REMARK_ABSENT, capture, file, reason);
}

void target_note(struct target *target, enum capture capture, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    add_remark(target, REMARK_NOTE, capture, NULL, text);
}

static void record_failure(struct target *target, enum capture capture, const char *file, const char *reason) {
    target->reporter->failure_count++;
    add_remark(target, REMARK_FAILED, capture, file, reason);
}

size_t target_failure_count(const struct target *target) {
    return target->reporter->failure_count;
}

/* Prints the product's advice for this kind of failure. */
static void print_hints(struct target *target, const char *reason) {
    const struct service *service = target->service;
    if (!service)
        return;
    for (size_t i = 0; i < service->hint_count; i++)
        if (regex_matches(service->hints[i].match, bytes_of(reason)))
            target_warn(target, "%s", service->hints[i].text);
}

void target_fail(struct target *target, enum capture capture, const char *file, const char *format, ...) {
    if (target->context->phase == RUN_SWITCHING)
        return;
    AUTO_FREE char *reason = FORMAT_VARARGS(format);
    record_failure(target, capture, file, reason);
    if (target->unreachable)
        return;
    if (!mark_printed(target, bytes_of(reason)))
        return;
    AUTO_BUFFER text = {0};
    if (capture != CAPTURE_NONE)
        buffer_printf(&text, "%s: ", capture_name(capture));
    buffer_add_text(&text, reason);
    say(target, MESSAGE_WARNING, buffer_text(&text));
    print_hints(target, reason);
}

bool target_check(struct target *target, enum capture capture, const char *file, struct error *err) {
    if (!err)
        return true;
    target_fail(target, capture, file, "%s", error_message(err));
    error_free(err);
    return false;
}

static void add_permission(struct refusals *refusals, const char *needs) {
    vec_each(known, &refusals->needs)
        if (strcmp(*known, needs) == 0)
            return;
    vec_push(&refusals->needs, needs);
}

void target_refuse(struct target *target, enum capture capture, const char *file, long status, const char *needs) {
    AUTO_BUFFER reason = {0};
    buffer_printf(&reason, "refused (HTTP %ld)", status);
    if (needs)
        buffer_printf(&reason, "; it needs %s", needs);
    record_failure(target, capture, file, buffer_text(&reason));
    if (target->unreachable)
        return;
    AUTO_FREE char *key = xasprintf("%s %s", capture_name(capture), buffer_text(&reason));
    if (!mark_printed(target, bytes_of(key)))
        return;

    struct refusals *refusals = &target->messages->refusals;
    if (!refusals->captures)
        loop_arm(target->context->loop, &refusals->timer, loop_now() + REFUSALS_DELAY);
    refusals->captures |= CAPTURE_BIT(capture);
    refusals->status = status;
    if (needs)
        add_permission(refusals, needs);
}

/* Appends " with a, b and c". */
static void format_permissions(struct buffer *out, const struct refusals *refusals) {
    for (size_t i = 0; i < refusals->needs.count; i++) {
        if (i == 0)
            buffer_add_text(out, " with ");
        else if (i + 1 < refusals->needs.count)
            buffer_add_text(out, ", ");
        else
            buffer_add_text(out, " and ");
        buffer_add_text(out, refusals->needs.items[i]);
    }
}

/* The environment variable from which a token would reach this target. */
static const char *token_variable(const struct target *target) {
    const char *product_variable = target->service->variables[VARIABLE_TOKEN];
    bool product_token_withheld = target->token_withheld_reason && !target->context->options->settings[SETTING_TOKEN];
    if (!product_variable || target->origin.pod || product_token_withheld)
        return "CPROF_TOKEN";
    return product_variable;
}

static void format_token_advice(struct buffer *out, const struct target *target, const struct refusals *refusals) {
    bool sent_credentials = target->access.settings[SETTING_TOKEN] || target->access.settings[SETTING_LOGIN];
    if (sent_credentials)
        buffer_add_text(out, "The credentials that were sent don't allow it. ");
    buffer_add_text(out, "Pass a token");
    format_permissions(out, refusals);
    buffer_printf(out, ", in %s or --token-file", token_variable(target));
    if (target->origin.pod && !sent_credentials)
        buffer_add_text(out, ", with --trust-discovered");
    if (refusals->status == 401 && !target->service->token_header)
        buffer_add_text(out, ", or a password with --basic-auth-file");
    if (target->token_withheld_reason)
        buffer_printf(out, ". The token was not sent, because %s", target->token_withheld_reason);
    if (target->service->refusal_advice)
        buffer_printf(out, ". %s", target->service->refusal_advice);
}

/* The API server's proxy removes the Authorization header, so only a token in another header reaches a pod. */
static bool proxy_removes_token(const struct target *target, long status) {
    if (target->origin.pod)
        return !target->service->token_header;
    return status == 401 && address_is_behind_kubernetes(&target->access.address);
}

void target_flush_refusals(struct target *target) {
    struct refusals *refusals = &target->messages->refusals;
    if (!refusals->captures)
        return;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "refused (HTTP %ld): ", refusals->status);
    capture_list(&text, refusals->captures);
    buffer_add_text(&text, ". ");
    if (proxy_removes_token(target, refusals->status))
        buffer_add_text(&text,
                        "If the pod itself wants a token, this way can't work, as the API server's proxy removes "
                        "the Authorization header. Run kubectl port-forward, and name its local port");
    else if (target->token_needs_trust)
        buffer_add_text(&text, "The token was not sent, as nothing proves who is at an address that a cluster gives. "
                               "If you trust everything in the cluster, pass --trust-discovered");
    else
        format_token_advice(&text, target, refusals);
    say(target, MESSAGE_WARNING, buffer_text(&text));
    refusals->captures = 0;
    refusals->needs.count = 0;
    loop_disarm(target->context->loop, &refusals->timer);
}
