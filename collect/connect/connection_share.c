#include "connect/connection_share.h"

#include <sys/resource.h>

/* The short requests that all targets together have in progress, as each takes memory. Every target gets at least 1. */
enum { MAX_SHORT_REQUESTS = 256 };

/* The targets behind one address. */
typedef VEC(struct target *) target_group;

/* Long-running connections, by use. */
struct connection_counts {
    size_t profiles, streams, traces;
};

/* Traces get an eighth, and streams up to half of the rest. What one use does not want goes to the others. */
static struct connection_counts allocate(size_t available, struct connection_counts wanted) {
    size_t reserved_for_traces = MIN(wanted.traces, MAX(available / 8, 1));
    size_t rest = available - reserved_for_traces;
    size_t reserved_for_streams = MIN(wanted.streams, rest / 2);
    struct connection_counts granted;
    granted.profiles = MIN(wanted.profiles, rest - reserved_for_streams);
    granted.streams = MIN(wanted.streams, rest - granted.profiles);
    granted.traces = MIN(wanted.traces, available - granted.profiles - granted.streams);
    return granted;
}

static bool wants_stream(const struct target *target) {
    return target->service->log.path && target_wants(target, CAPTURE_LOGS);
}

static struct connection_counts count_wanted(const target_group *group) {
    struct connection_counts wanted = {0};
    vec_each(target, group) {
        if (target_wants(*target, CAPTURE_CPU))
            wanted.profiles++;
        if (wants_stream(*target))
            wanted.streams++;
        if (target_wants(*target, CAPTURE_TRACE))
            wanted.traces++;
    }
    return wanted;
}

static void report_shortage(struct reporter *reporter, const target_group *group, struct connection_counts wanted,
                            struct connection_counts granted) {
    AUTO_BUFFER effects = {0};
    if (granted.profiles < wanted.profiles)
        buffer_printf(&effects, ", CPU profiles take turns, %zu at a time", granted.profiles);
    if (granted.streams < wanted.streams)
        buffer_printf(&effects, ", logs come from the first %zu", granted.streams);
    if (granted.traces < wanted.traces)
        buffer_printf(&effects, ", traces come from the first %zu", granted.traces);
    if (!effects.length)
        return;
    const struct http_access *access = &group->items[0]->access;
    reporter_say(reporter, MESSAGE_INFO, "%zu targets share %zu connections to %s, so %s; --connections allows more",
                 group->count, access->max_connections, access->address.endpoint, buffer_text(&effects) + strlen(", "));
}

static void divide_group(const struct target_list *targets, const target_group *group) {
    size_t connections = group->items[0]->access.max_connections;
    struct connection_counts wanted = count_wanted(group);
    struct connection_counts granted = allocate(connections / 2, wanted);
    size_t slot_count = 0;
    if (granted.profiles < wanted.profiles)
        slot_count = (wanted.profiles + granted.profiles - 1) / granted.profiles;
    /* A target that hangs must not hold the connections that the others need. */
    size_t short_requests =
        MIN(http_client_max_short_requests(connections) / group->count, MAX_SHORT_REQUESTS / targets->count);

    size_t streams = 0;
    for (size_t i = 0; i < group->count; i++) {
        struct target *target = group->items[i];
        if (wants_stream(target))
            streams++;
        target->share = (struct connection_share){
            .slot = slot_count ? i % slot_count : 0,
            .slot_count = slot_count,
            .no_stream = streams > granted.streams,
            .no_trace = i >= granted.traces,
        };
        target->access.max_connections = connections;
        if (targets->count > 1)
            target->access.max_short_requests = MAX(short_requests, 1);
    }
    report_shortage(targets->reporter, group, wanted, granted);
}

void connection_share_divide(struct target_list *targets) {
    AUTO(interner) endpoints = interner_new();
    AUTO_VEC(target_group) groups = {0};
    vec_each(target, targets) {
        if (!(*target)->service)
            continue;
        uint32_t id = interner_add(endpoints, bytes_of((*target)->access.address.endpoint));
        target_group *group = vec_at(&groups, id);
        vec_push(group, *target);
    }
    vec_each(group, &groups) {
        divide_group(targets, group);
        vec_free(group);
    }
}

void connection_share_raise_fd_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}
