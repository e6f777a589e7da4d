/* The commands that show fact tables, merged over all targets: requests and timeline. */
#include "commands/view/view_flags.h"
#include "commands/view/view_table.h"
#include "engine/rulebook.h"
#include "facts/restart.h"
#include "views/bundle/requests_view.h"
#include "views/bundle/timeline.h"
#include "views/select/time_range.h"

static const struct flag requests_flags[] = {
    FLAG_CHOICE("format", VIEW_AT(format), "text|json", "json has the keys of a report's glance.requests"),
    FLAG_TEXT("match", VIEW_AT(pattern), "REGEX", "for a REGEX that is also the name of a file"),
    FLAG_COUNT("n,limit", VIEW_AT(limit), "N", "show that many; 0 shows all"),
    FLAG_TEXT("target", VIEW_AT(selection.target), "NAME", "only that target"),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static const struct flag timeline_flags[] = {
    FLAG_CHOICE("format", VIEW_AT(format), "text|json", "json has the keys of a report's glance.timeline"),
    FLAG_TEXT("match", VIEW_AT(pattern), "REGEX", "for a REGEX that is also the name of a file"),
    FLAG_COUNT("n,limit", VIEW_AT(limit), "N", "the last events; 0 shows all"),
    FLAGS_INCLUDE(view_flags_target_and_time, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

struct fact_query {
    VEC(struct facts *) facts; /* of the chosen targets */
    struct regex *regex;       /* NULL matches everything */
};

/* The query lives in the request's arena. */
static struct error *read_query(const struct view_request *request, struct fact_query *query) {
    const struct view_settings *settings = request->settings;
    const struct bundle *bundle = request->session->bundle;
    const struct rulebook *book = settings->book;
    AUTO_FREE target_list targets = {0};
    struct error *err = selection_targets(bundle, settings->selection.target, &targets);
    if (err)
        return err;
    const struct facts *sibling = NULL;
    vec_each(target, &targets) {
        struct facts *facts = facts_new(request->arena, bundle->pool, *target, &book->config, sibling);
        vec_push(&query->facts, facts);
        sibling = facts;
    }
    arena_defer(request->arena, free, query->facts.items);
    if (!settings->pattern)
        return NULL;
    return regex_compile_in(request->arena, settings->pattern, &query->regex);
}

static bool matches(const struct fact_query *query, const char *text) {
    return !query->regex || regex_matches(query->regex, bytes_of(text));
}

static struct error *show_requests(const struct view_request *request) {
    const struct bundle *bundle = request->session->bundle;
    struct fact_query query = {0};
    struct error *err = read_query(request, &query);
    if (err)
        return err;
    AUTO_FREE served_requests all = {0};
    vec_each(facts, &query.facts)
        requests_view_add(&all, *facts);
    if (all.count == 0)
        return error_new("%s names no requests; that takes an access log, or a histogram of requests at two times",
                         bundle->path);
    AUTO_FREE served_requests chosen = {0};
    vec_each(served, &all)
        if (matches(&query, served->row->request))
            vec_push(&chosen, *served);
    requests_view_sort(&chosen);
    if (!request->settings->format) {
        requests_view_print(&request->display, &chosen, bundle->targets.count > 1);
        return NULL;
    }
    AUTO(cJSON) array = alloc_check(cJSON_CreateArray());
    for (size_t i = 0; i < display_rows(&request->display, chosen.count); i++)
        requests_view_add_json(json_add_object(array), &chosen.items[i]);
    display_json(&request->display, array);
    return NULL;
}

static struct error *show_timeline(const struct view_request *request) {
    const struct bundle *bundle = request->session->bundle;
    const struct selection *selection = &request->settings->selection;
    struct fact_query query = {0};
    struct time_range range = {0};
    struct error *err = read_query(request, &query);
    if (!err)
        err = time_range_parse(bundle, selection->from, selection->to, &range);
    if (err)
        return err;
    AUTO_FREE timeline_entries all = {0};
    vec_each(facts, &query.facts)
        timeline_add(&all, *facts);
    AUTO_FREE timeline_entries chosen = {0};
    vec_each(entry, &all) {
        bool spans_start = entry->time && entry->time < range.from && entry->end >= range.from;
        if ((spans_start || time_range_contains(range, entry->time)) && matches(&query, entry->text))
            vec_push(&chosen, *entry);
    }
    timeline_sort(&chosen);
    if (!request->settings->format) {
        timeline_print(&request->display, &chosen, bundle->targets.count > 1);
        return NULL;
    }
    AUTO(cJSON) array = alloc_check(cJSON_CreateArray());
    for (size_t i = chosen.count - display_rows(&request->display, chosen.count); i < chosen.count; i++)
        timeline_add_json(json_add_object(array), &chosen.items[i]);
    display_json(&request->display, array);
    return NULL;
}

const struct command requests_command = {
    .name = "requests",
    .usage = "INPUT… [REGEX]",
    .summary = "Requests with their rate, latency, errors and clients.",
    .examples = "  cprof-triage requests bundle.tar.gz\n"
                "  cprof-triage requests bundle.tar.gz /v1/kv --format json\n",
    VIEW_COMMAND(requests_flags, .pattern = PATTERN_OPTIONAL, .default_limit = 20, .needs_rules = true,
                 .only_kind = RESTART_PROFILE_KIND, .show = show_requests),
};

const struct command timeline_command = {
    .name = "timeline",
    .usage = "INPUT… [REGEX]",
    .summary = "Crashes, restarts, outages and elections of all targets, by time.",
    .examples = "  cprof-triage timeline bundle.tar.gz\n"
                "  cprof-triage timeline bundle.tar.gz leader --from 10:02\n",
    VIEW_COMMAND(timeline_flags, .pattern = PATTERN_OPTIONAL, .default_limit = 40, .needs_rules = true,
                 .only_kind = RESTART_PROFILE_KIND, .show = show_timeline),
};
