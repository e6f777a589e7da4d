#include "layouts/failed_requests.h"

#include "base/interner.h"
#include "base/timestamp.h"

#include "layouts/capture_time.h"
#include "parse/regex.h"

/* A snapshot's folder is named to the second, and its requests are not all sent at once. */
#define SNAPSHOT_WINDOW (2 * SECOND)

enum failure_cause { FAILURE_CONNECT, FAILURE_TIMEOUT, FAILURE_CLOSED, FAILURE_OTHER };

/* These match the messages of cprof-debug, libcurl and Go. The first match wins. */
static const char *const cause_patterns[] = {
    [FAILURE_CONNECT] = ("(?i)connection refused|no route to host|is unreachable|can't connect: (timed out|no such)"
                         "|can't reach its port|^there is no process |pods \"[^\"]*\" not found"),
    [FAILURE_TIMEOUT] = "no answer (within|when)|i/o timeout|deadline exceeded|Client\\.Timeout",
    [FAILURE_CLOSED] = "(?i)connection was closed|connection reset|: EOF|HTTP 50[234]",
};

struct unanswered_request {
    const struct failed_request *failure;
    enum failure_cause cause;
    int64_t since; /* the earliest time at which the target is known to have been unresponsive */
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
    if (a->since != b->since)
        return COMPARE(a->since, b->since);
    return COMPARE((uintptr_t)a->failure, (uintptr_t)b->failure);
}

/* Whether the file came from the service. Logs and records may come from its machine or its cluster. */
static bool is_answer(const struct member *member) {
    if (!member->time)
        return false;
    if (member->evidence.profiles.count)
        return !member->evidence.profiles.items[0]->derived;
    return member->evidence.series.all.count > 0;
}

/* The sorted times at which the answered requests were sent. A profile of a time window can be requested during an
 * outage and arrive after it, so those count only if there is nothing else. */
static time_list answer_times(const struct bundle_dir *dir, const struct bundle_target *target) {
    time_list times = {0};
    time_list windows = {0};
    vec_each(each, &dir->members) {
        const struct member *member = *each;
        if (member->target != target || !is_answer(member))
            continue;
        if (member->evidence.profiles.count && member->evidence.profiles.items[0]->span == PROFILE_WINDOW)
            vec_push(&windows, member->time);
        else
            vec_push(&times, member->time);
    }
    if (times.count)
        vec_free(&windows);
    else
        times = windows;
    vec_sort(&times, by_value);
    return times;
}

static size_t count_before(const time_list *times, int64_t time) {
    size_t low = 0;
    size_t high = times->count;
    while (low < high) {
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
    if (slash < 0)
        return 0;
    return capture_time_in_name(bytes_base_name(bytes_prefix(path, (size_t)slash)));
}

static struct unanswered_request classify_request(const struct failed_request *failure, enum failure_cause cause,
                                                  const time_list *answers) {
    struct unanswered_request unanswered = {failure, cause, failure->time, cause == FAILURE_CONNECT};
    int64_t requested = snapshot_time(failure);
    if (cause == FAILURE_CONNECT || !requested || requested > failure->time)
        return unanswered;
    int64_t window = MAX(SNAPSHOT_WINDOW, failure->time - requested - SECOND);
    unanswered.proves_outage =
        count_before(answers, wrapping_add(requested, window)) == count_before(answers, requested);
    if (cause == FAILURE_TIMEOUT)
        unanswered.since = requested;
    return unanswered;
}

/* `requests` all lie between two consecutive answers. `answers_before` is the number of answers before them. */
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

static void find_outages(const struct bundle_dir *dir, struct bundle_target *target, const enum failure_cause *causes) {
    AUTO_FREE time_list answers = answer_times(dir, target);
    AUTO_FREE unanswered_list requests = {0};
    for (size_t i = 0; i < dir->failures.count; i++) {
        const struct failed_request *failure = &dir->failures.items[i];
        if (failure->target != target || !failure->time || causes[i] == FAILURE_OTHER)
            continue;
        struct unanswered_request request = classify_request(failure, causes[i], &answers);
        /* A service that accepts connections and never answers is down, whichever request shows it. */
        if (answers.count == 0 && causes[i] == FAILURE_TIMEOUT)
            request.proves_outage = true;
        /* A service that answers 503 from the start is running but not serving, as a sealed Vault is. */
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
    const struct failed_request *first; /* the first that got no answer, or else the first of all */
    size_t count;
    bool has_several_files, has_unanswered;
};

static void add_problem(struct bundle_dir *dir, const struct failure_group *group) {
    const struct failed_request *first = group->first;
    AUTO_FREE char *path = xasprintf("%.*s%s", BYTES_ARG(dir->root), first->file);
    if (group->has_several_files)
        bundle_add_problem(dir->bundle, PROBLEM_NOT_COLLECTED, path, "this and %zu more request%s failed: %s",
                           group->count - 1, group->count == 2 ? "" : "s", first->reason);
    else if (first->retried)
        bundle_add_problem(dir->bundle, PROBLEM_NOT_COLLECTED, path, "one attempt to collect it failed: %s",
                           first->reason);
    else
        bundle_add_problem(dir->bundle, PROBLEM_NOT_COLLECTED, path, "it was not collected: %s", first->reason);
}

/* Once a target is down for the rest of the run, that explains every later failure, whatever its message. */
static bool follows_lasting_outage(const struct failed_request *failure) {
    if (!failure->target || failure->target->run_events.count == 0)
        return false;
    const struct run_event *last = vec_last(&failure->target->run_events);
    return last->kind == RUN_EVENT_UNREACHABLE ||
           (last->kind == RUN_EVENT_NO_ANSWER && !last->end && failure->time >= last->time);
}

static void add_problems(struct bundle_dir *dir, const enum failure_cause *causes) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct failure_group) groups = {0};
    for (size_t i = 0; i < dir->failures.count; i++) {
        const struct failed_request *failure = &dir->failures.items[i];
        AUTO_BUFFER key = {0};
        buffer_add(&key, KEY_OF(failure->target));
        bool unanswered = causes[i] != FAILURE_OTHER;
        if (!unanswered && !follows_lasting_outage(failure))
            buffer_add_text(&key, failure->reason);
        struct failure_group *group = vec_at(&groups, interner_add(keys, buffer_bytes(&key)));
        if (group->count && strcmp(group->first->file, failure->file) != 0)
            group->has_several_files = true;
        if (group->count == 0 || (unanswered && !group->has_unanswered))
            group->first = failure;
        if (unanswered)
            group->has_unanswered = true;
        group->count++;
    }
    vec_each(group, &groups)
        add_problem(dir, group);
}

/* Returns the cause of each failure, in an array that the caller frees. */
static enum failure_cause *find_causes(const struct bundle_dir *dir) {
    AUTO_FREE enum failure_cause *causes = xcalloc(dir->failures.count, sizeof *causes);
    for (size_t i = 0; i < dir->failures.count; i++)
        causes[i] = FAILURE_OTHER;
    for (enum failure_cause cause = 0; cause < FAILURE_OTHER; cause++) {
        AUTO(regex) pattern = regex_must_compile(cause_patterns[cause]);
        for (size_t i = 0; i < dir->failures.count; i++)
            if (causes[i] == FAILURE_OTHER && regex_matches(pattern, bytes_of(dir->failures.items[i].reason)))
                causes[i] = cause;
    }
    return TAKE(causes);
}

void failed_requests_report(struct bundle_dir *dir) {
    vec_each(member, &dir->members)
        if ((*member)->target && is_answer(*member))
            (*member)->target->last_answer = MAX((*member)->target->last_answer, (*member)->time);
    if (dir->failures.count == 0)
        return;
    AUTO_FREE enum failure_cause *causes = find_causes(dir);
    AUTO(interner) done = interner_new();
    vec_each(failure, &dir->failures) {
        uint32_t known = interner_count(done);
        if (failure->target && interner_add(done, KEY_OF(failure->target)) == known)
            find_outages(dir, failure->target, causes);
    }
    add_problems(dir, causes);
    vec_free(&dir->failures);
}
