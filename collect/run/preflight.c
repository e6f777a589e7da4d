/* The preflight, before the clock starts: finds out what each target is, and prepares the run for it. */
#include "base/units.h"
#include "connect/connection_share.h"
#include "connect/credentials.h"
#include "run/native_fallback.h"
#include "run/run.h"

/* The default duration of a run whose targets are all down. */
#define ALL_DOWN_DURATION (2 * SECOND)

/* Finding the process behind an address reads all of /proc, and so does each of its snapshots. */
enum { MAX_LOCAL_PROCESSES = 8 };

/* Any program may listen on a product's default port. */
static bool is_unrelated_listener(const struct target *target, const struct detection *detection) {
    bool was_guessed = target->has_address && !target->named_by_user && !target->origin.name;
    return was_guessed && detection->contact == CONTACT_UNKNOWN;
}

/* If that leaves no target, this machine becomes the target. */
static void remove_unrelated_listeners(struct run *run, struct detection *detections) {
    struct target_list *targets = &run->targets;
    size_t i = 0;
    while (i < targets->count) {
        if (!is_unrelated_listener(targets->items[i], &detections[i])) {
            i++;
            continue;
        }
        reporter_say(&run->reporter, MESSAGE_INFO, "%s is no product that is known here, so it is left alone",
                     target_display_name(targets->items[i]));
        target_list_remove(targets, i);
        memmove(&detections[i], &detections[i + 1], (targets->count - i) * sizeof *detections);
    }
    if (targets->count == 0) {
        target_list_add_local(targets);
        detections[0] = (struct detection){.contact = CONTACT_KNOWN};
    }
}

/* Adds those of the product's redaction patterns that are not in `added` yet. */
static struct error *add_product_patterns(struct redactor *redactor, const struct service *service,
                                          struct interner *added) {
    for (size_t i = 0; i < yaml_count(service->redact); i++) {
        const char *pattern = yaml_item(service->redact, i)->text;
        if (interner_find(added, bytes_of(pattern)) != INTERNER_NOT_FOUND)
            continue;
        interner_add(added, bytes_of(pattern));
        struct error *err = redactor_add_pattern(redactor, pattern);
        if (err)
            return err;
    }
    return NULL;
}

/* Gives each target its credentials, and tells the redactor about them. */
static struct error *set_up_credentials(struct run *run) {
    AUTO(interner) patterns = interner_new();
    vec_each(item, &run->targets) {
        struct target *target = *item;
        if (target->origin.relayed)
            target->access = credentials_route(target, target->service);
        if (!target->service) {
            credentials_protect(&run->targets, target);
            continue;
        }
        struct error *err = credentials_add_all(&run->targets, target);
        if (err)
            return err;
        credentials_protect(&run->targets, target);
        err = add_product_patterns(run->context.redactor, target->service, patterns);
        if (err)
            return err;
    }
    return NULL;
}

static void apply_detections(struct run *run, struct detection *detections) {
    size_t local_processes = 0;
    for (size_t i = 0; i < run->targets.count; i++) {
        struct target *target = run->targets.items[i];
        if (!target->has_address)
            continue;
        enum contact contact = detections[i].contact;
        target->is_down = contact == CONTACT_FAILED && (target->origin.pod || !target->peer);
        target->is_unconfirmed = target->detected && contact != CONTACT_KNOWN && target->service->is_fallback;
        if (local_processes < MAX_LOCAL_PROCESSES && native_fallback_check(target, &detections[i]))
            local_processes++;
    }
}

/* A pod that can't be reached still has its state and logs, and a service that is down has its files. A service that
 * fails after the connection is made, as on a certificate error, is running, and the user has to fix an option. */
static bool has_evidence(const struct target *target, const struct detection *detection) {
    if (detection->contact != CONTACT_FAILED)
        return true;
    if (target->origin.pod)
        return target_wants(target, CAPTURE_LOGS) || target_wants(target, CAPTURE_AGENT);
    return target->is_down && options_want_local_files(target->context->options);
}

static struct error *check_any_has_evidence(struct run *run, const struct detection *detections) {
    for (size_t i = 0; i < run->targets.count; i++)
        if (has_evidence(run->targets.items[i], &detections[i]))
            return NULL;
    if (run->targets.count == 1) {
        const struct target *target = run->targets.items[0];
        const char *advice = "";
        if (target->is_down)
            advice = ". If it has died, --log-file, --unit or --include collect what is left";
        return error_new("%s: %s%s", target_display_name(target), detections[0].error, advice);
    }
    for (size_t i = 0; i < run->targets.count; i++)
        target_warn(run->targets.items[i], "%s", detections[i].error);
    message_dedup_flush(run->reporter.dedup);
    return error_new("none of the %zu targets can be reached", run->targets.count);
}

/* A pod does not count as down here, as it may be about to restart. */
static void shorten_if_all_down(struct run *run) {
    const struct options *options = run->context.options;
    if (options->has_duration || options->watch.enabled)
        return;
    vec_each(target, &run->targets)
        if (!(*target)->is_down || (*target)->origin.pod)
            return;
    run_reschedule(run, schedule_plan(ALL_DOWN_DURATION, ALL_DOWN_DURATION));
}

static void find_processes(struct run *run) {
    size_t found = 0;
    vec_each(target, &run->targets) {
        if (found == MAX_LOCAL_PROCESSES)
            break;
        if (!(*target)->pid && target_find_process(*target))
            found++;
    }
}

static void report_contact(struct target *target, const struct detection *detection) {
    if (detection->contact == CONTACT_FAILED)
        target_fail(target, CAPTURE_NONE, NULL, "%s", detection->error);
    else if (target->is_down)
        target_fail(target, CAPTURE_NONE, NULL, "there is no process %d", (int)target->previous_pid);
    else if (detection->contact == CONTACT_SILENT)
        target_fail(target, CAPTURE_NONE, NULL,
                    "it accepts connections, but gave no answer within %s; collecting what can be had",
                    units_duration(timestamp_seconds(detect_timeout(target))).text);
    target->unreachable = detection->contact == CONTACT_FAILED;
}

static bool all_products_are_known(const struct run *run) {
    vec_each(target, &run->targets)
        if ((*target)->has_address && !(*target)->service)
            return false;
    return true;
}

struct error *run_preflight(struct run *run) {
    if (run->context.options->dry_run && all_products_are_known(run)) {
        target_list_finalize(&run->targets);
        return NULL;
    }
    if (run->targets.count > 1)
        connection_share_raise_fd_limit();
    AUTO_FREE struct detection *detections = xcalloc(run->targets.count, sizeof *detections);
    detect_all(&run->targets, detections);
    remove_unrelated_listeners(run, detections);
    struct error *err = set_up_credentials(run);
    if (err)
        return err;
    apply_detections(run, detections);
    err = check_any_has_evidence(run, detections);
    if (err)
        return err;
    shorten_if_all_down(run);
    find_processes(run);
    target_list_finalize(&run->targets);
    for (size_t i = 0; i < run->targets.count; i++)
        report_contact(run->targets.items[i], &detections[i]);
    message_dedup_flush(run->reporter.dedup);
    connection_share_divide(&run->targets);
    return NULL;
}
