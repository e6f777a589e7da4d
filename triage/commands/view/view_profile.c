#include "commands/view/view_profile.h"

#include "commands/core/command.h"
#include "views/display.h"
#include "views/select/profile_diff.h"

static struct error *load_base(const struct view_settings *settings, struct view_session *session, const char *path) {
    if (session->base_path && strcmp(session->base_path, path) == 0)
        return NULL;
    struct bundle *base = NULL;
    struct error *err = input_load(&settings->input, (struct string_list){&path, 1}, &base);
    if (err)
        return err;
    input_warn_problems(&settings->input, base);
    bundle_free(session->base);
    free(session->base_path);
    session->base = base;
    session->base_path = xstrdup(path);
    return NULL;
}

static bool has_target(const struct bundle *bundle, const char *name) {
    vec_each(target, &bundle->targets)
        if (strcmp((*target)->name, name) == 0)
            return true;
    return false;
}

/* The base has the same kind and sample type as the selected profile, and the same target if its bundle has that. */
static struct error *subtract_base(const struct view_settings *settings, struct view_session *session, const char *name,
                                   struct selected_profile *selected) {
    struct selection selection = {
        .kind = profile_kind_name(selected->profile->kind),
        .sample_index = profile_type_name(selected->profile, selected->type),
    };
    const struct bundle *bundle = session->bundle;
    if (name[0] == '@') {
        selection.snapshot = name + 1;
    } else {
        struct error *err = load_base(settings, session, name);
        if (err)
            return err;
        bundle = session->base;
    }
    if (selected->target_count > 1)
        selection.target = "all";
    else if (has_target(bundle, selected->target))
        selection.target = selected->target;

    bool is_diff_base = settings->diff_base != NULL;
    AUTO(selected_profile) base = NULL;
    struct error *err = selection_choose(bundle, &selection, &base);
    if (!err)
        err = profile_diff_subtract(selected->profile, &selected->type, base->profile, is_diff_base);
    if (err)
        return err;
    selected->total = profile_total(selected->profile, selected->type);
    selected->total_of_base = is_diff_base;
    struct arena *arena = pool_arena(session->bundle->pool);
    if (selection.snapshot)
        selected->base = arena_printf(arena, "%s %zu", display_span_name(base->profile), base->position);
    else
        selected->base = arena_copy(arena, bytes_of(name));
    return NULL;
}

static struct error *apply_filters(const struct sample_filter_options *options, struct selected_profile *selected) {
    AUTO(arena) scratch = arena_new();
    struct sample_filter *filter = NULL;
    struct error *err = sample_filter_compile(scratch, selected->profile->pool, options, &filter);
    if (!err)
        sample_filter_apply(filter, selected->profile);
    selected->filtered = true;
    return err;
}

struct error *view_profile_prepare(const struct view_settings *settings, struct view_session *session,
                                   struct selected_profile **selected) {
    if (settings->base && settings->diff_base)
        return error_new("--base and --diff-base do the same in two ways; give one");
    const char *base = settings->base ? settings->base : settings->diff_base;
    struct selection selection = settings->selection;
    /* A base of one window is compared with the last window, not with the sum of all. */
    if (base && base[0] == '@' && !selection.snapshot && !selection.from && !selection.to)
        selection.snapshot = "last";
    AUTO(selected_profile) chosen = NULL;
    struct error *err = selection_choose(session->bundle, &selection, &chosen);
    if (!err && base)
        err = error_wrap(subtract_base(settings, session, base, chosen), settings->base ? "--base" : "--diff-base");
    if (!err && sample_filter_is_set(&settings->filters))
        err = apply_filters(&settings->filters, chosen);
    if (!err)
        *selected = TAKE(chosen);
    return err;
}

void view_profile_warn_other_targets(const struct view_settings *settings, const struct view_session *session,
                                     const char *shown, size_t others) {
    if (others && !settings->input.quiet)
        command_warn("%s: this is %s, one of %zu targets; --target chooses another, or all", session->bundle->path,
                     shown, others + 1);
}

void view_profile_warn_omitted(const struct view_settings *settings, const struct view_session *session,
                               const struct selected_profile *selected) {
    view_profile_warn_other_targets(settings, session, selected->target, selected->other_targets);
    if (selected->omitted && !settings->input.quiet)
        command_warn("%s: left out %zu more that cover the same time or have other sample types; name a file by itself "
                     "to see it",
                     session->bundle->path, selected->omitted);
}
