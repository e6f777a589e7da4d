#include "layouts/run_events.h"

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "layouts/bundle_dir.h"

void run_events_add_entry(struct bundle_target *target, const cJSON *entry) {
    static const struct {
        const char *name;
        enum run_event_kind kind;
    } kinds[] = {{"stopped", RUN_EVENT_STOPPED},
                 {"frozen", RUN_EVENT_FROZEN},
                 {"ended", RUN_EVENT_ENDED},
                 {"oom-kill", RUN_EVENT_OOM_KILL}};
    const char *name = json_text(entry, "kind");
    int64_t time = json_time(entry, "time");
    if (!name || !time)
        return;
    /* A stop lasts until the process resumes or ends. */
    bool ends_stop = strcmp(name, "resumed") == 0 || strcmp(name, "ended") == 0;
    for (size_t i = target->run_events.count; ends_stop && i-- > 0;) {
        struct run_event *event = &target->run_events.items[i];
        if (event->kind == RUN_EVENT_OOM_KILL)
            continue;
        if ((event->kind == RUN_EVENT_STOPPED || event->kind == RUN_EVENT_FROZEN) && !event->end)
            event->end = MAX(time, event->time);
        break;
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            vec_push(&target->run_events,
                     (struct run_event){.kind = kinds[i].kind,
                                        .time = time,
                                        .at_start = cJSON_IsTrue(json_at(entry, "already")),
                                        .oom_ruled_out = cJSON_IsTrue(json_at(entry, "oom_ruled_out"))});
}

void run_events_add_command(struct bundle_dir *site, struct bundle_target *target, const cJSON *command,
                            int64_t run_end) {
    bool signalled = json_at(command, "signal") != NULL;
    double number = json_number(command, signalled ? "signal" : "exit_status");
    if (!(number >= 0 && number <= UINT8_MAX))
        return;
    const char *program = json_text(command, "program");
    struct bytes name = bytes_prefix(bytes_base_name(bytes_of(program ? program : "")), MAX_MANIFEST_TEXT_BYTES);
    int64_t end = json_time(command, "end");
    vec_push(&target->run_events, (struct run_event){.kind = signalled ? RUN_EVENT_SIGNAL : RUN_EVENT_EXIT_STATUS,
                                                     .time = end ? end : run_end,
                                                     .number = (int64_t)number,
                                                     .message = arena_copy(pool_arena(site->bundle->pool), name),
                                                     .requested = cJSON_IsTrue(json_at(command, "interrupted"))});
}

struct request_time {
    struct bundle_target *target;
    int64_t sent;
    int64_t offset; /* the profile's own time, less `sent`: the delay, plus the difference between the two clocks */
    int64_t clock_offset; /* the estimate of that difference */
};

static int by_target_then_time(const void *left, const void *right) {
    const struct request_time *a = left;
    const struct request_time *b = right;
    return a->target != b->target ? COMPARE((uintptr_t)a->target, (uintptr_t)b->target) : COMPARE(a->sent, b->sent);
}

/* The fastest answer gives the difference between the clocks. It is sought both before and after each request, so
 * that a clock which is set during the run is no delay. The first and the last request go by their neighbour's. */
static void estimate_clock_offsets(struct request_time *requests, size_t count) {
    int64_t min_later = INT64_MAX;
    for (size_t i = count; i-- > 0;) {
        min_later = MIN(min_later, requests[i].offset);
        requests[i].clock_offset = min_later;
    }
    int64_t min_earlier = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        min_earlier = MIN(min_earlier, requests[i].offset);
        requests[i].clock_offset = MAX(requests[i].clock_offset, min_earlier);
    }
    if (count < 2)
        return;
    int64_t second = requests[1].clock_offset;
    requests[count - 1].clock_offset = requests[count - 2].clock_offset;
    requests[0].clock_offset = second;
}

static void add_delays_of(struct request_time *requests, size_t count) {
    estimate_clock_offsets(requests, count);
    for (const struct request_time *request = requests; request < requests + count; request++) {
        int64_t delay = request->offset - request->clock_offset;
        if (delay >= SECOND) /* events are timed to the second */
            vec_push(&request->target->run_events, (struct run_event){.kind = RUN_EVENT_LATE_ANSWER,
                                                                      .time = request->sent,
                                                                      .end = wrapping_add(request->sent, delay)});
    }
}

void run_events_add_delays(const struct bundle_dir *site) {
    AUTO_VEC(struct request_time) requests = {0};
    vec_each(each, &site->members) {
        const struct member *member = *each;
        if (!member->target || member->target->is_attachment || !member->time || member->evidence.profiles.count != 1)
            continue;
        const struct profile *profile = member->evidence.profiles.items[0];
        int64_t offset = profile->time > 0 ? profile->time - member->time : INT64_MAX;
        if (profile->kind == PROFILE_GOROUTINE && !profile->dump && wrapping_abs(offset) < INT64_MAX / 4)
            vec_push(&requests, (struct request_time){member->target, member->time, offset, 0});
    }
    vec_sort(&requests, by_target_then_time);
    for (size_t first = 0, next = 0; first < requests.count; first = next) {
        while (next < requests.count && requests.items[next].target == requests.items[first].target)
            next++;
        add_delays_of(&requests.items[first], next - first);
    }
}
