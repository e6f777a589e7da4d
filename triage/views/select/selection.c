#include "views/select/selection.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "model/sample_types.h"
#include "views/select/time_range.h"

enum { MAX_NAMES_LISTED = 12 };

void selected_profile_free(struct selected_profile *selected) {
    profile_free(selected->profile);
    free(selected);
}

/* Returns an error that lists the available choices. */
static struct error *not_found(const struct bundle *bundle, const char *what, const char *wanted,
                               const struct interner *choices) {
    uint32_t count = interner_count(choices);
    if (count == 0)
        return error_new("%s has no %s \"%s\"; it names none", bundle->path, what, wanted);
    AUTO_BUFFER list = {0};
    for (uint32_t i = 0; i < MIN(count, MAX_NAMES_LISTED); i++)
        buffer_printf(&list, "%s%s", i ? ", " : "", interner_key(choices, i).data);
    if (count > MAX_NAMES_LISTED)
        buffer_add_text(&list, " and more");
    return error_new("%s has no %s \"%s\"; it has %s", bundle->path, what, wanted, buffer_text(&list));
}

struct error *selection_targets(const struct bundle *bundle, const char *name, target_list *targets) {
    AUTO(interner) names = interner_new();
    bool all = !name || strcmp(name, "all") == 0;
    vec_each(target, &bundle->targets) {
        if (name && strcmp((*target)->name, name) == 0) {
            targets->count = 0;
            vec_push(targets, *target);
            return NULL;
        }
        if (all || strstr((*target)->name, name))
            vec_push(targets, *target);
        if (*(*target)->name)
            interner_add(names, bytes_of((*target)->name));
    }
    if (all || targets->count == 1)
        return NULL;
    return not_found(bundle, targets->count ? "single target" : "target", name, names);
}

/* Finds the last profile that had started by the time in `text`, or else the first. Positions count from 1. */
static struct error *position_at(const struct bundle *bundle, const char *text, const profile_list *profiles,
                                 int64_t *position) {
    int64_t first = 0;
    int64_t last = 0;
    AUTO(error) err = time_range_parse_moment(bundle, text, &first, &last);
    if (err)
        return error_new("\"%s\" names no snapshot; write first, last, a number from 1, or a time such as 10:02:30",
                         text);
    size_t count = profiles->count;
    while (count > 1 && profiles->items[count - 1]->time > last)
        count--;
    *position = (int64_t)count;
    return NULL;
}

static struct error *keep_snapshot(const struct bundle *bundle, const char *text, profile_list *profiles) {
    int64_t position = 1;
    if (strcmp(text, "last") == 0) {
        position = (int64_t)profiles->count;
    } else if (strcmp(text, "first") != 0 && !bytes_to_int(bytes_of(text), &position)) {
        struct error *err = position_at(bundle, text, profiles, &position);
        if (err)
            return err;
    }
    if (position < 1 || position > (int64_t)profiles->count)
        return error_new("%s has no %s snapshot %s; they count from 1 to %zu", bundle->path,
                         profile_kind_name(profiles->items[0]->kind), text, profiles->count);
    profiles->items[0] = profiles->items[position - 1];
    profiles->count = 1;
    return NULL;
}

struct error *selection_narrow(const struct bundle *bundle, const struct selection *selection, profile_list *profiles) {
    struct time_range range;
    struct error *err = time_range_parse(bundle, selection->from, selection->to, &range);
    if (!err && selection->snapshot)
        err = keep_snapshot(bundle, selection->snapshot, profiles);
    if (err)
        return err;
    const struct profile *first = profiles->items[0];
    const struct profile *last = *vec_last(profiles);
    size_t kept = 0;
    vec_each(profile, profiles) {
        /* A window is in the range if its midpoint is. */
        int64_t midpoint = (*profile)->time ? wrapping_add((*profile)->time, (*profile)->duration / 2) : 0;
        if (time_range_contains(range, midpoint))
            profiles->items[kept++] = *profile;
    }
    profiles->count = kept;
    if (kept)
        return NULL;
    if (!last->time)
        return error_new("%s does not say when its profiles were taken; leave out --from and --to", bundle->path);
    return error_new("%s has no %s profile in that time; they run from %s to %s", bundle->path,
                     profile_kind_name(first->kind), timestamp_format(first->time, TIMESTAMP_RFC3339).text,
                     timestamp_format(wrapping_add(last->time, last->duration), TIMESTAMP_RFC3339).text);
}

/* `index` is a name or a number. NULL selects the profile's default type. */
static bool find_type(const struct profile *profile, const char *index, size_t *type) {
    int64_t position = (int64_t)profile->default_type;
    if (index && profile_find_type(profile, index, type))
        return true;
    if (index && !bytes_to_int(bytes_of(index), &position))
        return false;
    *type = (size_t)position;
    return position >= 0 && *type < profile->types.count;
}

/* The selection with its targets and kind resolved. */
struct profile_search {
    const struct bundle *bundle;
    const struct selection *selection;
    target_list targets;
    enum profile_kind kind;
    const char *sample_index;
};

static profile_list candidates(const struct profile_search *search, const struct bundle_target *target) {
    profile_list profiles = evidence_profiles(&target->evidence, search->kind);
    size_t kept = 0;
    size_t type = 0;
    vec_each(profile, &profiles)
        if (find_type(*profile, search->sample_index, &type))
            profiles.items[kept++] = *profile;
    profiles.count = kept;
    return profiles;
}

static bool try_kind(struct profile_search *search, enum profile_kind kind, const char *sample_index) {
    search->kind = kind;
    search->sample_index = sample_index;
    vec_each(target, &search->targets) {
        AUTO_FREE profile_list profiles = candidates(search, *target);
        if (profiles.count)
            return true;
    }
    return false;
}

static struct error *no_profile_error(const struct profile_search *search) {
    const char *kind = search->selection->kind;
    AUTO(interner) kinds = interner_new();
    AUTO(interner) types = interner_new();
    vec_each(target, &search->targets) {
        vec_each(profile, &(*target)->evidence.profiles) {
            const char *name = profile_kind_name((*profile)->kind);
            interner_add(kinds, bytes_of(name));
            for (size_t i = 0; i < (*profile)->types.count && (!kind || strcmp(kind, name) == 0); i++)
                interner_add(types, bytes_of(profile_type_name(*profile, i)));
        }
    }
    if (interner_count(types) && search->selection->sample_index)
        return not_found(search->bundle, "sample type", search->selection->sample_index, types);
    if (interner_count(kinds) && kind)
        return not_found(search->bundle, "profile of the kind", kind, kinds);
    return error_new("%s has no profile%s; `ls` shows what it has", search->bundle->path,
                     search->selection->target ? " of that target" : "");
}

static bool find_kind(struct profile_search *search) {
    const char *index = search->selection->sample_index;
    enum profile_kind kind = PROFILE_OTHER;
    if (!search->selection->kind) {
        /* PROFILE_OTHER, which is 0, comes last. */
        for (unsigned i = 1; i <= PROFILE_KIND_COUNT; i++)
            if (try_kind(search, i % PROFILE_KIND_COUNT, index))
                return true;
        return false;
    }
    if (!profile_kind_parse(bytes_of(search->selection->kind), &kind))
        return false;
    if (try_kind(search, kind, index))
        return true;
    /* Go's heap and allocs profiles have the same samples, so either can replace the other. */
    if (kind == PROFILE_HEAP)
        return try_kind(search, PROFILE_ALLOCS, index ? index : "inuse_space");
    if (kind == PROFILE_ALLOCS)
        return try_kind(search, PROFILE_HEAP, index ? index : "alloc_space");
    return false;
}

/* Counts the target's windows that were skipped as overlapping, if all windows together are longer than those used. */
static size_t count_overlapping(const struct bundle_target *target, const profile_list *used) {
    size_t all = 0;
    double all_duration = 0;
    double used_duration = 0;
    vec_each(profile, &target->evidence.profiles) {
        if ((*profile)->kind == used->items[0]->kind && (*profile)->span == PROFILE_WINDOW && !(*profile)->derived) {
            all++;
            all_duration += (double)(*profile)->duration;
        }
    }
    vec_each(profile, used)
        used_duration += (double)(*profile)->duration;
    if (all > used->count && all_duration > used_duration)
        return all - used->count;
    return 0;
}

static void add_profile(struct selected_profile *selected, const struct profile_search *search,
                        const struct profile *profile) {
    if (!selected->profile) {
        selected->profile = profile_new_like(profile);
        selected->profile->duration = 0;
        find_type(profile, search->sample_index, &selected->type);
    }
    AUTO(error) mismatch = profile_merge(selected->profile, profile);
    if (!mismatch || sample_types_merge_shared(selected->profile, profile, &selected->type))
        selected->count++;
    else
        selected->omitted++;
}

static struct error *add_target(struct selected_profile *selected, const struct profile_search *search,
                                const struct bundle_target *target) {
    AUTO_FREE profile_list all = candidates(search, target);
    if (all.count == 0)
        return NULL;
    if (selected->profile && !search->selection->target) {
        selected->other_targets++;
        return NULL;
    }
    AUTO_FREE profile_list chosen = candidates(search, target);
    struct error *err = selection_narrow(search->bundle, search->selection, &chosen);
    if (err)
        return err;
    bool windows = (*vec_last(&chosen))->span == PROFILE_WINDOW;
    size_t first = windows ? 0 : chosen.count - 1;
    for (size_t i = first; i < chosen.count; i++)
        if (!windows || chosen.items[i]->span == PROFILE_WINDOW)
            add_profile(selected, search, chosen.items[i]);
    selected->position = 1;
    while (all.items[selected->position - 1] != chosen.items[first])
        selected->position++;
    selected->target = target->name;
    selected->target_count++;
    selected->available = all.count;
    if (windows && chosen.count == all.count)
        selected->omitted += count_overlapping(target, &all);
    return NULL;
}

struct error *selection_choose(const struct bundle *bundle, const struct selection *selection,
                               struct selected_profile **selected) {
    AUTO_FREE target_list targets = {0};
    struct error *err = selection_targets(bundle, selection->target, &targets);
    if (err)
        return err;
    struct profile_search search = {.bundle = bundle, .selection = selection, .targets = targets};
    if (!find_kind(&search))
        return no_profile_error(&search);
    AUTO(selected_profile) chosen = xcalloc(1, sizeof *chosen);
    /* A target with no profile in the time range is skipped. That is an error only if it is true of all. */
    AUTO(error) first_error = NULL;
    vec_each(target, &targets) {
        AUTO(error) target_error = add_target(chosen, &search, *target);
        if (!first_error)
            first_error = TAKE(target_error);
    }
    if (!chosen->profile)
        return TAKE(first_error);
    chosen->total = profile_total(chosen->profile, chosen->type);
    *selected = TAKE(chosen);
    return NULL;
}
