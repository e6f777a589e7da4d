/* Before the clock starts: finds out what each target is, and readies the run for it. */
#include "base/units.h"
#include "connect/connection_share.h"
#include "connect/credentials.h"
#include "run/native_fallback.h"
#include "run/run.h"
#include "sources/disk/disk.h"

/* How long a run lasts by default where no target is up. */
#define DOWN_DURATION (2 * SECOND)

/* Finding a process, and each of its snapshots, reads all of /proc while the loop stands still. */
enum { MAX_LOCAL_PROCESSES = 8 };

/* A usual port may belong to any program. Where that was all there was, the machine is left. */
static void drop_strangers(struct run *run, struct detection *detections) {
    for (size_t i = 0; i < run->targets.count;) {
        const struct target *target = run->targets.items[i];
        if (!target->has_address || target->named_by_user || target->origin.name ||
            detections[i].contact != CONTACT_UNKNOWN) {
            i++;
            continue;
        }
        reporter_say(&run->reporter, MESSAGE_INFO, "%s is no product that is known here, so it is left alone",
                     target_display_name(target));
        target_list_remove(&run->targets, i);
        memmove(&detections[i], &detections[i + 1], (run->targets.count - i) * sizeof *detections);
    }
    if (run->targets.count == 0) {
        target_list_add_local(&run->targets);
        detections[0] = (struct detection){.contact = CONTACT_KNOWN};
    }
}

static struct error *protect_secrets(struct run *run) {
    AUTO(interner) patterns = interner_new();
    struct error *err = NULL;
    vec_each(each, &run->targets) {
        struct target *target = *each;
        if (target->origin.relayed)
            target->access = credentials_route(target, target->service);
        if (target->service && (err = credentials_add_all(&run->targets, target)))
            return err;
        credentials_protect(&run->targets, target);
        const struct yaml_node *list = target->service ? target->service->redact : NULL;
        for (size_t i = 0; i < yaml_count(list) && !err; i++) {
            const char *pattern = yaml_item(list, i)->text;
            uint32_t known = interner_count(patterns);
            if (interner_add(patterns, bytes_of(pattern)) == known)
                err = redactor_add_pattern(run->context.redactor, pattern);
        }
    }
    return err;
}

/* A pod that can't be reached still has its state and logs, and a service that is down has its files. One that fails
 * after the connection is made, as over its certificate, is running, and the user has an option to mend. */
static bool has_evidence(const struct target *target, const struct detection *detection) {
    if (detection->contact != CONTACT_FAILED)
        return true;
    if (target->origin.pod)
        return target_wants(target, CAPTURE_LOGS) || target_wants(target, CAPTURE_AGENT);
    return target->is_down && disk_is_wanted(target->context->options);
}

static struct error *check_any_reached(struct run *run, const struct detection *detections) {
    for (size_t i = 0; i < run->targets.count; i++)
        if (has_evidence(run->targets.items[i], &detections[i]))
            return NULL;
    const struct target *first = run->targets.items[0];
    if (run->targets.count == 1)
        return error_new("%s: %s%s", target_display_name(first), detections[0].error,
                         first->is_down ? ". If it has died, --log-file, --unit or --include collect what is left"
                                        : "");
    for (size_t i = 0; i < run->targets.count; i++)
        target_warn(run->targets.items[i], "%s", detections[i].error);
    message_dedup_flush(run->reporter.dedup);
    return error_new("none of the %zu targets can be reached", run->targets.count);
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

static void check_detections(struct run *run, struct detection *detections) {
    size_t checked = 0;
    for (size_t i = 0; i < run->targets.count; i++) {
        struct target *target = run->targets.items[i];
        if (!target->has_address)
            continue;
        target->is_down = detections[i].contact == CONTACT_FAILED && (target->origin.pod || !target->peer);
        target->is_unconfirmed =
            target->detected && detections[i].contact != CONTACT_KNOWN && target->service->is_fallback;
        if (checked < MAX_LOCAL_PROCESSES)
            checked += native_fallback_check(target, &detections[i]);
    }
}

static void find_processes(struct run *run) {
    size_t found = 0;
    vec_each(target, &run->targets)
        if (!(*target)->pid && found < MAX_LOCAL_PROCESSES)
            found += target_find_process(*target);
}

/* A pod may be about to start again. */
static void shorten_if_all_down(struct run *run) {
    if (run->context.options->has_duration || run->context.options->watch.enabled)
        return;
    vec_each(target, &run->targets)
        if (!(*target)->is_down || (*target)->origin.pod)
            return;
    run_reschedule(run, schedule_plan(DOWN_DURATION, DOWN_DURATION));
}

static bool are_all_known(const struct run *run) {
    vec_each(target, &run->targets)
        if ((*target)->has_address && !(*target)->service)
            return false;
    return true;
}

struct error *run_preflight(struct run *run) {
    if (run->context.options->dry_run && are_all_known(run)) {
        target_list_finalize(&run->targets);
        return NULL;
    }
    if (run->targets.count > 1)
        connection_share_raise_fd_limit();
    AUTO_FREE struct detection *detections = xcalloc(run->targets.count, sizeof *detections);
    detect_all(&run->targets, detections);
    drop_strangers(run, detections);
    struct error *err = protect_secrets(run);
    if (err)
        return err;
    check_detections(run, detections);
    if ((err = check_any_reached(run, detections)))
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
