#include "layouts/failed_requests.h"

#include "base/interner.h"
#include "base/timestamp.h"
#include "layouts/bundle_dir.h"
#include "layouts/capture_time.h"
#include "parse/regex.h"

/* A snapshot's folder is named to the second, and its requests are not all sent at once. */
#define SNAPSHOT_WINDOW (2 * SECOND)

enum failure_cause { FAILURE_CONNECT, FAILURE_TIMEOUT, FAILURE_CLOSED, FAILURE_OTHER };

/* In the words of cprof-debug, libcurl and Go. The first that matches counts. */
static const char *const cause_patterns[] = {
    [FAILURE_CONNECT] = ("(?i)connection refused|no route to host|is unreachable|can't connect: (timed out|no such)"
                         "|can't reach its port|^there is no process |pods \"[^\"]*\" not found"),
    [FAILURE_TIMEOUT] = "no answer (within|when)|i/o timeout|deadline exceeded|Client\\.Timeout",
    [FAILURE_CLOSED] = "(?i)connection was closed|connection reset|: EOF|HTTP 50[234]",
};

struct unanswered_request {
    const struct failed_request *failure;
    enum failure_cause cause;
    int64_t since; /* from when the target is known not to have answered */
    bool proves_outage;
};

typedef VEC(int64_t) time_list;
typedef VEC(struct unanswered_request) unanswered_list;

static int by_value(const void *left, const void *right) {
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int by_since(const void *left, const void *right) {
    const struct unanswered_request *a = left;
    const struct unanswered_request *b = right;
    return a->since != b->since ? COMPARE(a->since, b->since) : COMPARE((uintptr_t)a->failure, (uintptr_t)b->failure);
}

/* Whether the file came from the service. Logs and records may come from its machine or its cluster. */
static bool is_answer(const struct member *member) {
    if (!member->time)
        return false;
    if (member->evidence.profiles.count)
        return !member->evidence.profiles.items[0]->derived;
    return member->evidence.series.all.count > 0;
}

/* When the requests that were answered had been sent, in order. A profile of a time window can be asked for during
 * an outage and arrive after it, so those count only where there is nothing else. */
static time_list answer_times(const struct bundle_dir *site, const struct bundle_target *target) {
    time_list instant = {0};
    time_list windows = {0};
    vec_each(each, &site->members) {
        const struct member *member = *each;
        if (member->target != target || !is_answer(member))
            continue;
        if (member->evidence.profiles.count && member->evidence.profiles.items[0]->span == PROFILE_WINDOW)
            vec_push(&windows, member->time);
        else
            vec_push(&instant, member->time);
    }
    time_list times = instant.count ? instant : windows;
    vec_free(instant.count ? &windows : &instant);
    vec_sort(&times, by_value);
    return times;
}

static size_t count_before(const time_list *times, int64_t time) {
    size_t low = 0;
    for (size_t high = times->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (times->items[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The time in the name of the failed file's folder; 0 if it belongs to no snapshot. */
static int64_t snapshot_time(const struct failed_request *failure) {
    struct bytes path = bytes_of(failure->file);
    ptrdiff_t slash = bytes_find_last(path, '/');
    return slash < 0 ? 0 : capture_time_in_name(bytes_base_name(bytes_prefix(path, (size_t)slash)));
}

static struct unanswered_request examine(const struct failed_request *failure, enum failure_cause cause,
                                         const time_list *answers) {
    struct unanswered_request unanswered = {failure, cause, failure->time, cause == FAILURE_CONNECT};
    int64_t asked = snapshot_time(failure);
    if (cause == FAILURE_CONNECT || !asked || asked > failure->time)
        return unanswered;
    int64_t window = MAX(SNAPSHOT_WINDOW, failure->time - asked - SECOND);
    unanswered.proves_outage = count_before(answers, wrapping_add(asked, window)) == count_before(answers, asked);
    if (cause == FAILURE_TIMEOUT)
        unanswered.since = asked;
    return unanswered;
}

/* `requests` are those between two answers, of which `answers_before` came earlier. */
static void add_outage(struct bundle_target *target, const struct unanswered_request *requests, size_t count,
                       const time_list *answers, size_t answers_before) {
    const struct unanswered_request *proof = NULL;
    int64_t last_failure = 0;
    for (size_t i = 0; i < count; i++) {
        if (!proof && requests[i].proves_outage)
            proof = &requests[i];
        last_failure = MAX(last_failure, requests[i].failure->time);
    }
    if (!proof)
        return;
    struct run_event outage = {.kind = answers->count ? RUN_EVENT_NO_ANSWER : RUN_EVENT_UNREACHABLE,
                               .time = requests[0].since,
                               .number = (int64_t)count,
                               .message = proof->failure->reason};
    if (answers_before < answers->count)
        outage.end = MAX(answers->items[answers_before], last_failure);
    vec_push(&target->run_events, outage);
}

static void find_outages(const struct bundle_dir *site, struct bundle_target *target,
                         const enum failure_cause *causes) {
    AUTO_FREE time_list answers = answer_times(site, target);
    AUTO_FREE unanswered_list requests = {0};
    for (size_t i = 0; i < site->failures.count; i++) {
        const struct failed_request *failure = &site->failures.items[i];
        if (failure->target != target || !failure->time || causes[i] == FAILURE_OTHER)
            continue;
        struct unanswered_request request = examine(failure, causes[i], &answers);
        /* A service that accepts connections and never answers is down, whichever request shows it. */
        request.proves_outage |= answers.count == 0 && causes[i] == FAILURE_TIMEOUT;
        /* One that says 503 from the start is there, and unwilling, as a sealed Vault is. */
        if (answers.count == 0 && request.cause == FAILURE_CLOSED && strstr(failure->reason, "HTTP 503"))
            continue;
        if (request.proves_outage || request.cause != FAILURE_TIMEOUT)
            vec_push(&requests, request);
    }
    vec_sort(&requests, by_since);
    for (size_t first = 0, next = 0; first < requests.count; first = next) {
        size_t answers_before = count_before(&answers, requests.items[first].since);
        while (next < requests.count && count_before(&answers, requests.items[next].since) == answers_before)
            next++;
        add_outage(target, &requests.items[first], next - first, &answers, answers_before);
    }
}

struct failure_group {
    const struct failed_request *first; /* of those that got no answer, if there are any */
    size_t count;
    bool has_several_files, has_unanswered;
};

static void add_problem(struct bundle_dir *site, const struct failure_group *group) {
    const struct failed_request *first = group->first;
    AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(site->root), first->file);
    if (group->has_several_files)
        bundle_add_problem(site->bundle, PROBLEM_NOT_COLLECTED, path, "this and %zu more request%s failed: %s",
                           group->count - 1, group->count == 2 ? "" : "s", first->reason);
    else if (first->retried)
        bundle_add_problem(site->bundle, PROBLEM_NOT_COLLECTED, path, "one attempt to collect it failed: %s",
                           first->reason);
    else
        bundle_add_problem(site->bundle, PROBLEM_NOT_COLLECTED, path, "it was not collected: %s", first->reason);
}

/* What fails once a target is down for good has that cause, in whatever words. */
static bool follows_lasting_outage(const struct failed_request *failure) {
    if (!failure->target || failure->target->run_events.count == 0)
        return false;
    const struct run_event *last = vec_last(&failure->target->run_events);
    return last->kind == RUN_EVENT_UNREACHABLE ||
           (last->kind == RUN_EVENT_NO_ANSWER && !last->end && failure->time >= last->time);
}

static void add_problems(struct bundle_dir *site, const enum failure_cause *causes) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct failure_group) groups = {0};
    for (size_t i = 0; i < site->failures.count; i++) {
        const struct failed_request *failure = &site->failures.items[i];
        AUTO_BUFFER key = {0};
        buffer_add(&key, KEY_OF(failure->target));
        bool unanswered = causes[i] != FAILURE_OTHER;
        buffer_add_text(&key, unanswered || follows_lasting_outage(failure) ? "" : failure->reason);
        struct failure_group *group = vec_at(&groups, interner_add(keys, buffer_bytes(&key)));
        group->has_several_files |= group->count && strcmp(group->first->file, failure->file) != 0;
        if (group->count++ == 0 || (unanswered && !group->has_unanswered))
            group->first = failure;
        group->has_unanswered |= unanswered;
    }
    vec_each(group, &groups)
        add_problem(site, group);
}

void failed_requests_report(struct bundle_dir *site) {
    vec_each(member, &site->members)
        if ((*member)->target && is_answer(*member))
            (*member)->target->last_answer = MAX((*member)->target->last_answer, (*member)->time);
    if (site->failures.count == 0)
        return;
    AUTO_FREE enum failure_cause *causes = xcalloc(site->failures.count, sizeof *causes);
    for (enum failure_cause cause = 0; cause < FAILURE_OTHER; cause++) {
        AUTO(regex) pattern = regex_must_compile(cause_patterns[cause]);
        for (size_t i = 0; i < site->failures.count; i++)
            if (causes[i] == cause && !regex_matches(pattern, bytes_of(site->failures.items[i].reason)))
                causes[i]++;
    }
    AUTO(interner) done = interner_new();
    vec_each(failure, &site->failures) {
        uint32_t known = interner_count(done);
        if (failure->target && interner_add(done, KEY_OF(failure->target)) == known)
            find_outages(site, failure->target, causes);
    }
    add_problems(site, causes);
    vec_free(&site->failures);
}
