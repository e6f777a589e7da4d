#include "connect/connection_share.h"

#include <sys/resource.h>

#include "core/target.h"

/* The brief requests that all targets together have under way, but one each at least. Each takes memory. */
enum { MAX_REQUESTS = 256 };

typedef VEC(struct target *) crowd;

/* How many of a crowd's lasting connections go to each use. */
struct connection_counts {
    size_t profiles, streams, traces;
};

/* CPU profiles can take turns, and the others can't. Each use gets what it wants if there is enough for all. */
static struct connection_counts divide(size_t room, struct connection_counts wanted) {
    size_t traces = MIN(wanted.traces, MAX(room / 8, 1));
    struct connection_counts given = {.streams = MIN(wanted.streams, (room - traces) / 2)};
    given.profiles = MIN(wanted.profiles, room - traces - given.streams);
    given.streams = MIN(wanted.streams, room - traces - given.profiles);
    given.traces = MIN(wanted.traces, room - given.profiles - given.streams);
    return given;
}

static bool wants_stream(const struct target *target) {
    return target->service->log.path && target_wants(target, CAPTURE_LOGS);
}

static void tell(struct run *run, const crowd *targets, struct connection_counts wanted,
                 struct connection_counts given) {
    const struct http_access *access = &targets->items[0]->access;
    AUTO_BUFFER effects = {0};
    if (given.profiles < wanted.profiles)
        buffer_printf(&effects, ", CPU profiles take turns, %zu at a time", given.profiles);
    if (given.streams < wanted.streams)
        buffer_printf(&effects, ", logs come from the first %zu", given.streams);
    if (given.traces < wanted.traces)
        buffer_printf(&effects, ", traces come from the first %zu", given.traces);
    if (effects.length)
        run_say(run, MESSAGE_INFO, "%zu targets share %zu connections to %s, so%s; --connections allows more",
                targets->count, access->max_connections, access->address.endpoint, buffer_text(&effects) + 1);
}

static void divide_crowd(struct run *run, const crowd *targets) {
    size_t connections = targets->items[0]->access.max_connections;
    struct connection_counts wanted = {0};
    vec_each(target, targets) {
        wanted.profiles += target_wants(*target, CAPTURE_CPU);
        wanted.streams += wants_stream(*target);
        wanted.traces += target_wants(*target, CAPTURE_TRACE);
    }
    struct connection_counts given = divide(connections / 2, wanted);
    size_t turns = given.profiles < wanted.profiles ? (wanted.profiles + given.profiles - 1) / given.profiles : 0;
    size_t streams = 0;
    for (size_t i = 0; i < targets->count; i++) {
        struct target *target = targets->items[i];
        streams += wants_stream(target);
        target->share =
            (struct connection_share){turns ? i % turns : 0, turns, streams > given.streams, i >= given.traces};
        target->access.max_connections = connections;
        /* One that hangs must not hold the connections that the others need. */
        if (run->targets.count > 1)
            target->access.max_short_requests = MAX(
                MIN(http_client_max_short_requests(connections) / targets->count, MAX_REQUESTS / run->targets.count),
                1);
    }
    tell(run, targets, wanted, given);
}

/* The usual soft limit, 1,024, is reached by about a hundred targets. */
void connection_share_raise_fd_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void connection_share_divide(struct run *run) {
    AUTO(interner) endpoints = interner_new();
    AUTO_VEC(crowd) crowds = {0};
    vec_each(target, &run->targets) {
        if (!(*target)->service)
            continue;
        crowd *targets = vec_at(&crowds, interner_add(endpoints, bytes_of((*target)->access.address.endpoint)));
        vec_push(targets, *target);
    }
    vec_each(targets, &crowds) {
        divide_crowd(run, targets);
        vec_free(targets);
    }
}
