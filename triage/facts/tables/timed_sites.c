#include "facts/tables/timed_sites.h"

#include <math.h>

#include "base/timestamp.h"
#include "facts/metrics.h"
#include "facts/stacks/wait_site.h"

struct site_group_key timed_sites_by_function(struct facts *facts, struct stack_history_entry entry) {
    function_id function = frames_site(facts->frames, entry.stack);
    return (struct site_group_key){.group = function, .detail = entry.label, .function = function};
}

struct site_group_key timed_sites_by_wait(struct facts *facts, struct stack_history_entry entry) {
    struct wait_site wait = wait_site_find(facts->frames, entry.stack, NULL);
    return (struct site_group_key){.group = wait.function, .detail = wait.wait->name, .function = wait.function};
}

/* A single cumulative profile covers the process's lifetime, if its start time is known. */
static double seconds_covered(struct facts *facts, const struct stack_history *history) {
    if (history->profiles[0]->span == PROFILE_WINDOW)
        return stack_history_duration(history);
    double start = history->times[0];
    if (history->profile_count == 1) {
        struct numbers starts = metrics_read_name(facts, "process_start").values;
        start = starts.count ? starts.items[starts.count - 1] : NAN;
    }
    double seconds = history->times[history->profile_count - 1] - start;
    return seconds > 0 ? seconds : NAN;
}

static void find_call(struct facts *facts, void *site, const void *context) {
    (void)facts;
    (void)context;
    struct timed_site *row = site;
    if (row->site.culprit.stack.count)
        row->call = row->site.culprit.stack.items[0];
}

struct sites timed_sites_find(struct facts *facts, struct timed_query query) {
    /* The gain over cumulative profiles depends only on the first and the last. */
    const struct profile *ends[] = {query.profiles->items[0], *vec_last(query.profiles)};
    profile_list first_and_last = {ends, COUNT_OF(ends), COUNT_OF(ends)};
    bool cumulative = ends[0]->span != PROFILE_WINDOW && query.profiles->count > 1;
    if (cumulative)
        query.profiles = &first_and_last;
    struct stack_history history = stack_history_build(facts, query.profiles, query.amount_type, query.label_of);
    AUTO_FREE struct site_group_key *keys = xcalloc(history.entry_count, sizeof *keys);
    for (size_t i = 0; i < history.entry_count; i++)
        keys[i] = query.key_of(facts, history.entries[i]);
    enum site_amount amount = cumulative ? AMOUNT_GAIN : AMOUNT_SUM;
    struct site_query site_query = {.history = &history,
                                    .keys = keys,
                                    .amount = amount,
                                    .purpose = query.purpose,
                                    .schema = query.schema,
                                    .on_culprit = find_call};
    struct sites sites = sites_find(facts, site_query);
    sites_drop_empty(&sites);
    if (query.label)
        sites_add_labels(facts, sites, &history, query.label);

    struct stack_history times = {0};
    struct stack_history counts = {0};
    if (query.time_type)
        times = stack_history_build(facts, query.profiles, query.time_type, query.label_of);
    if (query.count_type)
        counts = stack_history_build(facts, query.profiles, query.count_type, query.label_of);
    double covered = seconds_covered(facts, &history);
    for (size_t i = 0; i < sites.count; i++) {
        struct timed_site *row = sites_row(sites, i);
        row->covered = covered;
        row->rate = row->site.amount / covered;
        row->time = NAN;
        if (query.time_type)
            row->time = sites_amount_in(&row->site, &times, amount) / SECOND;
        row->count = NAN;
        if (query.count_type)
            row->count = sites_amount_in(&row->site, &counts, amount);
        row->average = row->time / covered;
        row->count_rate = row->count / covered;
        row->mean = row->count > 0 ? row->time / row->count : NAN;
    }
    return sites;
}
