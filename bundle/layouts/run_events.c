#include "layouts/run_events.h"

#include "base/fixed_limits.h"
#include "base/timestamp.h"

/* If the latest event other than an OOM kill is a stop or a freeze that is still open, ends it at `time`. */
static void end_open_stop(struct bundle_target *target, int64_t time) {
    for (size_t i = target->run_events.count; i-- > 0;) {
        struct run_event *event = &target->run_events.items[i];
        if (event->kind == RUN_EVENT_OOM_KILL)
            continue;
        if ((event->kind == RUN_EVENT_STOPPED || event->kind == RUN_EVENT_FROZEN) && !event->end)
            event->end = MAX(time, event->time);
        return;
    }
}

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
    if (strcmp(name, "resumed") == 0 || strcmp(name, "ended") == 0)
        end_open_stop(target, time);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            vec_push(&target->run_events,
                     (struct run_event){.kind = kinds[i].kind,
                                        .time = time,
                                        .at_start = cJSON_IsTrue(json_at(entry, "already")),
                                        .oom_ruled_out = cJSON_IsTrue(json_at(entry, "oom_ruled_out"))});
}

void run_events_add_command(struct bundle_dir *dir, struct bundle_target *target, const cJSON *command,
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
                                                     .message = arena_copy(pool_arena(dir->bundle->pool), name),
                                                     .requested = cJSON_IsTrue(json_at(command, "interrupted"))});
}

struct request_time {
    struct bundle_target *target;
    int64_t sent;
    int64_t offset;       /* the profile's own time minus `sent`: the delay plus the offset between the two clocks */
    int64_t clock_offset; /* the estimated offset between the clocks */
};

static int by_target_then_time(const void *left, const void *right) {
    const struct request_time *a = left;
    const struct request_time *b = right;
    if (a->target != b->target)
        return COMPARE((uintptr_t)a->target, (uintptr_t)b->target);
    return COMPARE(a->sent, b->sent);
}

/* A minimum filter, as in NTP: the fastest answer gives the offset between the clocks. Each request uses the larger of
 * the minimum before it and the minimum after it, so that a clock that is stepped during the run does not look like a
 * delay. The first and the last request have only one side, so they use their neighbour's estimate. */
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

void run_events_add_delays(const struct bundle_dir *dir) {
    AUTO_VEC(struct request_time) requests = {0};
    vec_each(each, &dir->members) {
        const struct member *member = *each;
        if (!member->target || member->target->is_attachment || !member->time || member->evidence.profiles.count != 1)
            continue;
        const struct profile *profile = member->evidence.profiles.items[0];
        if (profile->kind != PROFILE_GOROUTINE || profile->dump || profile->time <= 0)
            continue;
        int64_t offset = profile->time - member->time;
        if (wrapping_abs(offset) < INT64_MAX / 4) /* so that differences of offsets cannot overflow */
            vec_push(&requests, (struct request_time){member->target, member->time, offset, 0});
    }
    vec_sort(&requests, by_target_then_time);
    for (size_t first = 0, next = 0; first < requests.count; first = next) {
        while (next < requests.count && requests.items[next].target == requests.items[first].target)
            next++;
        add_delays_of(&requests.items[first], next - first);
    }
}
