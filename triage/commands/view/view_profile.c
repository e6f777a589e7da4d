#include "commands/view/view_profile.h"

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

/* The base is the same kind of profile as the subject, and of the same target where its bundle has that. */
static struct error *subtract_base(const struct view_settings *settings, struct view_session *session, const char *name,
                                   struct selected_profile *subject) {
    bool own = name[0] == '@';
    struct error *err = own ? NULL : load_base(settings, session, name);
    if (err)
        return err;
    const struct bundle *bundle = own ? session->bundle : session->base;
    struct selection selection = {
        .kind = profile_kind_name(subject->profile->kind),
        .sample_index = profile_type_name(subject->profile, subject->type),
        .target = has_target(bundle, subject->target) ? subject->target : NULL,
        .snapshot = own ? name + 1 : NULL,
    };
    if (subject->target_count > 1)
        selection.target = "all";
    AUTO(selected_profile) base = NULL;
    if ((err = selection_choose(bundle, &selection, &base)) ||
        (err = profile_diff_subtract(subject->profile, &subject->type, base->profile, settings->diff_base != NULL)))
        return err;
    subject->total = profile_total(subject->profile, subject->type);
    subject->total_of_base = settings->diff_base != NULL;
    struct arena *arena = pool_arena(session->bundle->pool);
    subject->base = own ? arena_printf(arena, "%s %zu", display_span_name(base->profile), base->position)
                        : arena_copy(arena, bytes_of(name));
    return NULL;
}

static struct error *apply_filters(const struct sample_filter_options *terms, struct selected_profile *subject) {
    AUTO(arena) scratch = arena_new();
    struct sample_filter *filter = NULL;
    struct error *err = sample_filter_compile(scratch, subject->profile->pool, terms, &filter);
    if (!err)
        sample_filter_apply(filter, subject->profile);
    subject->filtered = true;
    return err;
}

struct error *view_profile_prepare(const struct view_settings *settings, struct view_session *session,
                                   struct selected_profile **subject) {
    if (settings->base && settings->diff_base)
        return error_new("--base and --diff-base do the same in two ways; give one");
    const char *base = settings->base ? settings->base : settings->diff_base;
    struct selection selection = settings->selection;
    /* One window is compared with one window. */
    if (base && base[0] == '@' && !selection.snapshot && !selection.from && !selection.to)
        selection.snapshot = "last";
    AUTO(selected_profile) chosen = NULL;
    struct error *err = selection_choose(session->bundle, &selection, &chosen);
    if (!err && base)
        err = error_wrap(subtract_base(settings, session, base, chosen), settings->base ? "--base" : "--diff-base");
    if (!err && sample_filter_is_set(&settings->filters))
        err = apply_filters(&settings->filters, chosen);
    if (!err)
        *subject = TAKE(chosen);
    return err;
}

void view_profile_warn_other_targets(const struct view_settings *settings, const struct view_session *session,
                                     const char *shown, size_t others) {
    if (others && !settings->input.quiet)
        command_warn("%s: this is %s, one of %zu targets; --target chooses another, or all", session->bundle->path,
                     shown, others + 1);
}

void view_profile_warn_omitted(const struct view_settings *settings, const struct view_session *session,
                               const struct selected_profile *subject) {
    view_profile_warn_other_targets(settings, session, subject->target, subject->other_targets);
    if (subject->omitted && !settings->input.quiet)
        command_warn("%s: left out %zu more that cover the same time or have other sample types; name a file by itself "
                     "to see it",
                     session->bundle->path, subject->omitted);
}
