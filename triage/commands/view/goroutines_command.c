/* The goroutines command. */
#include "commands/view/view_flags.h"
#include "commands/view/view_profile.h"
#include "commands/view/view_table.h"
#include "parse/regex.h"
#include "views/bundle/goroutines_view.h"

enum { DEFAULT_DEPTH = 16 };

static const struct flag flags[] = {
    FLAG_CHOICE("sort", VIEW_AT(order), "count|growth|wait", "which groups come first"),
    FLAG_TEXT("state", VIEW_AT(state), "REGEX", "only groups in such a state, as in Lock or chan"),
    FLAG_COUNT("depth", VIEW_AT(depth), "N", "frames to show of each stack; 0 shows all"),
    FLAG_SWITCH("dump", VIEW_AT(dumps), "count in the full dumps, not in the profiles"),
    FLAG_CHOICE("format", VIEW_AT(format), "text|json", "json is one object a line, for each target"),
    FLAGS_INCLUDE(view_flags_limit, 0),
    FLAG_TEXT("snapshot", VIEW_AT(selection.snapshot), "N", "one snapshot: first, last, 3, 10:02:30"),
    FLAGS_INCLUDE(view_flags_target_and_time, 0),
    FLAGS_INCLUDE(view_flags_filters, 0),
    FLAGS_INCLUDE(view_flags_io, 0),
    {0},
};

static void free_profile(void *profile) {
    profile_free(profile);
}

/* Replaces `*profile` by a filtered copy, which lives in the request's arena. */
static struct error *filter_copy(const struct view_request *request, struct sample_filter *filter,
                                 const struct profile **profile) {
    struct profile *copy = profile_new_like(*profile);
    arena_defer(request->arena, free_profile, copy);
    struct error *err = profile_merge(copy, *profile);
    sample_filter_apply(filter, copy);
    *profile = copy;
    return err;
}

/* `*dump` may be NULL. */
static struct error *apply_filters(const struct view_request *request, profile_list *snapshots,
                                   const struct profile **dump) {
    struct sample_filter *filter = NULL;
    struct error *err =
        sample_filter_compile(request->arena, request->session->bundle->pool, &request->settings->filters, &filter);
    for (size_t i = 0; !err && i < snapshots->count; i++)
        err = filter_copy(request, filter, &snapshots->items[i]);
    if (!err && *dump)
        err = filter_copy(request, filter, dump);
    return err;
}

static bool are_empty(const profile_list *profiles) {
    vec_each(profile, profiles)
        if ((*profile)->samples.count)
            return false;
    return true;
}

static bool is_in_state(void *regex, const struct goroutine_stack_group *group) {
    return regex_matches(regex, bytes_of(group->state));
}

static struct error *show_target(const struct view_request *request, const struct bundle_target *target,
                                 profile_list *snapshots) {
    const struct view_settings *settings = request->settings;
    struct regex *state = NULL;
    struct error *err = selection_narrow(request->session->bundle, &settings->selection, snapshots);
    if (!err && settings->state)
        err = regex_compile_in(request->arena, settings->state, &state);
    if (err)
        return err;
    const struct profile *dump = goroutine_groups_nearest_dump(&target->evidence, *vec_last(snapshots));
    if (sample_filter_is_set(&settings->filters))
        err = apply_filters(request, snapshots, &dump);
    if (err)
        return err;
    /* The goroutines that pass the filters may appear only in the dump. */
    if (dump && dump->samples.count && are_empty(snapshots)) {
        snapshots->items[0] = dump;
        snapshots->count = 1;
    }
    AUTO(goroutine_groups) grouped = goroutine_groups_new(snapshots, dump);
    if (state)
        goroutine_groups_filter(grouped, is_in_state, state);
    goroutine_groups_sort(grouped, settings->order);
    /* With --focus, stacks are not shortened, because that could hide the matching frame. */
    size_t depth = 0;
    if (settings->depth.given)
        depth = settings->depth.value;
    else if (request->display.limit && !settings->filters.focus)
        depth = DEFAULT_DEPTH;
    if (settings->format)
        goroutines_view_print_json(&request->display, target->name, grouped);
    else
        goroutines_view_print(&request->display, target->name, grouped, depth);
    return NULL;
}

static struct error *show_goroutines(const struct view_request *request) {
    const struct view_settings *settings = request->settings;
    AUTO_FREE target_list targets = {0};
    struct error *err = selection_targets(request->session->bundle, settings->selection.target, &targets);
    const char *shown = NULL;
    size_t others = 0;
    for (size_t i = 0; !err && i < targets.count; i++) {
        AUTO_FREE profile_list snapshots = goroutine_groups_snapshots(&targets.items[i]->evidence, settings->dumps);
        if (snapshots.count == 0)
            continue;
        /* Without --target, only the first target is shown. */
        if (shown && !settings->selection.target) {
            others++;
            continue;
        }
        if (shown && !settings->format)
            fputc('\n', request->display.terminal->out);
        shown = targets.items[i]->name;
        err = show_target(request, targets.items[i], &snapshots);
    }
    if (!err && !shown)
        return error_new("%s has no goroutine %s; `ls` shows what it has", request->session->bundle->path,
                         settings->dumps ? "dump" : "profile or dump");
    fflush(request->display.terminal->out);
    view_profile_warn_other_targets(settings, request->session, shown, others);
    return err;
}

const struct command goroutines_command = {
    .name = "goroutines",
    .usage = "INPUT…",
    .summary = "Goroutines grouped by stack: their counts over time, state, wait and creator.",
    .examples = "  cprof-triage goroutines bundle.tar.gz --sort growth\n"
                "  cprof-triage goroutines crash.log --state Lock --focus 'main\\.'\n",
    VIEW_COMMAND(flags, .shapes = SHAPE_PROFILES, .only_kind = PROFILE_GOROUTINE, .default_limit = 8,
                 .show = show_goroutines),
};
