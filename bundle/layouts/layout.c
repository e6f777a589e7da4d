#include "layouts/layout.h"

#include "base/interner.h"
#include "layouts/capture_time.h"
#include "layouts/failed_requests.h"
#include "layouts/kubernetes.h"

/* Ours comes first, because it also holds the files that identify Consul's. */
static const struct layout *const layouts[] = {&layout_cprof, &layout_consul, &layout_vault, &layout_nomad};

struct detected_bundle {
    const struct layout *layout;
    struct bundle_dir dir;
};

struct layout_state {
    struct bundle *bundle;
    struct interner *roots;
    VEC(struct detected_bundle) detected; /* by the id of the root */
};

const char *layout_skip_reason(const char *path) {
    const char *reason = NULL;
    for (size_t i = 0; i < COUNT_OF(layouts) && !reason; i++)
        if (layouts[i]->skip_reason)
            reason = layouts[i]->skip_reason(bytes_of(path));
    return reason;
}

static struct bytes without_slash(struct bytes folder) {
    return bytes_prefix(folder, folder.length - 1);
}

static struct bytes parent_of(struct bytes folder) {
    return member_folder(without_slash(folder));
}

/* The innermost detected bundle that contains `folder`, or NULL. */
static struct detected_bundle *enclosing_bundle(const struct layout_state *state, struct bytes folder) {
    for (;; folder = parent_of(folder)) {
        uint32_t id = interner_find(state->roots, folder);
        if (id != INTERNER_NOT_FOUND)
            return &state->detected.items[id];
        if (folder.length == 0)
            return NULL;
    }
}

static void add_detected(struct layout_state *state, const struct layout *layout, struct bytes root) {
    const struct detected_bundle *outer = enclosing_bundle(state, root);
    if (outer && outer->dir.root.length == root.length)
        return;
    /* Another tool's files inside our bundle are part of ours. */
    if (outer && outer->layout == &layout_cprof && layout != &layout_cprof)
        return;
    struct bundle_dir dir = {.bundle = state->bundle};
    dir.root = interner_key(state->roots, interner_add(state->roots, root));
    vec_push(&state->detected, (struct detected_bundle){layout, dir});
}

static const struct layout *layout_for_folder_name(struct bytes folder) {
    struct bytes name = bytes_base_name(without_slash(folder));
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        for (size_t j = 0; j < COUNT_OF(layouts[i]->folder_prefixes); j++)
            if (layouts[i]->folder_prefixes[j] && bytes_starts_with(name, layouts[i]->folder_prefixes[j]))
                return layouts[i];
    return NULL;
}

bool layout_is_in_named_bundle(const char *path) {
    for (struct bytes folder = member_folder(bytes_of(path)); folder.length; folder = parent_of(folder))
        if (layout_for_folder_name(folder))
            return true;
    return false;
}

static void detect_by_folder_name(struct layout_state *state, const struct member *member) {
    struct bytes folder = member_folder(bytes_of(member->path));
    if (member->loose || !member->shapes || enclosing_bundle(state, folder))
        return;
    for (; folder.length; folder = parent_of(folder)) {
        const struct layout *layout = layout_for_folder_name(folder);
        if (layout) {
            add_detected(state, layout, folder);
            return;
        }
    }
}

static void detect_bundles(struct layout_state *state) {
    struct bytes root;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        vec_each(member, &state->bundle->members)
            if (layouts[i]->find_root(member, &root))
                add_detected(state, layouts[i], root);
    vec_each(member, &state->bundle->members)
        detect_by_folder_name(state, member);
}

/* Extends the bundle's time range to cover that of `dir`. */
static void extend_time_range(struct bundle *bundle, const struct bundle_dir *dir) {
    if (!bundle->start) {
        bundle->start = MAX(dir->start, 0);
        bundle->duration = MAX(bundle->duration, dir->duration);
    } else if (dir->start) {
        int64_t start = MIN(bundle->start, dir->start);
        int64_t until_bundle_end = wrapping_add(bundle->start - start, bundle->duration);
        int64_t until_dir_end = wrapping_add(dir->start - start, dir->duration);
        bundle->start = start;
        bundle->duration = MAX(until_bundle_end, until_dir_end);
    }
}

static void apply_layout(struct bundle_dir *dir, const struct layout *layout) {
    struct bundle *bundle = dir->bundle;
    size_t first_target = bundle->targets.count;
    layout->arrange(dir);
    capture_time_assign(dir);
    failed_requests_report(dir);
    extend_time_range(bundle, dir);
    for (size_t i = first_target; i < bundle->targets.count; i++) {
        struct bundle_target *target = bundle->targets.items[i];
        target->start = dir->start;
        target->duration = dir->duration;
        if (layout == &layout_loose_files && first_target > 0)
            target->is_attachment = true;
        /* Several bundles in one input may be of the same node, or not name theirs, so the folder tells them apart. */
        if (dir->root.length)
            target->folder = arena_copy(pool_arena(bundle->pool), without_slash(dir->root));
    }
    if (layout == &layout_loose_files)
        return;
    vec_each(member, &dir->members)
        if (!(*member)->time)
            (*member)->time = dir->start;
}

/* Files beside a bundle belong to its only target, unless they include profiles, which may be of any process. */
static void arrange_remaining(struct bundle_dir *rest) {
    unsigned shapes = 0;
    vec_each(member, &rest->members)
        shapes |= (*member)->shapes;
    size_t target_count = rest->bundle->targets.count;
    bool only_records = (shapes & ~(unsigned)SHAPE_RECORDS) == 0;
    if (target_count == 0 || (shapes & SHAPE_PROFILES) || (target_count > 1 && !only_records)) {
        apply_layout(rest, &layout_loose_files);
        return;
    }
    capture_time_assign(rest);
    if (target_count == 1)
        bundle_dir_assign_remaining(rest, rest->bundle->targets.items[0]);
}

static bool is_hcdiag(const struct bundle_dir *rest) {
    vec_each(member, &rest->members) {
        const cJSON *manifest = member_document(*member, "manifest.json");
        if (!manifest)
            manifest = member_document(*member, "Manifest.json");
        if (json_at(manifest, "started_at") && json_at(manifest, "configuration"))
            return true;
    }
    return false;
}

/* The folder that paths are shown relative to: the root of the only bundle, or else the deepest common folder. */
static struct bytes top_folder(const struct layout_state *state) {
    const struct bundle *bundle = state->bundle;
    if (state->detected.count == 1)
        return state->detected.items[0].dir.root;
    if (bundle->members.count == 0 || bundle->inputs.count > 1)
        return bytes_of("");
    return member_shared_folder(&bundle->members.items[0], vec_last(&bundle->members));
}

/* Changes the string in place, because a member's profiles, series and records all point to it. */
static void strip_prefix(const char *path, const char *prefix) {
    struct bytes rest = bytes_of(path);
    if (bytes_consume(&rest, prefix) && rest.length)
        memmove((char *)path, rest.data, rest.length + 1);
}

static void make_paths_relative(struct bundle *bundle, struct bytes folder) {
    AUTO_FREE char *prefix = bytes_dup(folder);
    vec_each(member, &bundle->members)
        if (!member->loose)
            strip_prefix(member->path, prefix);
    vec_each(problem, &bundle->problems)
        if (strcmp(problem->file, bundle->path) != 0)
            strip_prefix(problem->file, prefix);
    vec_each(target, &bundle->targets)
        if ((*target)->folder)
            strip_prefix((*target)->folder, prefix);
}

void layout_arrange(struct bundle *bundle) {
    AUTO(interner) roots = interner_new();
    struct layout_state state = {.bundle = bundle, .roots = roots};
    detect_bundles(&state);

    struct bundle_dir rest = {.bundle = bundle, .root = bytes_of("")};
    vec_each(member, &bundle->members) {
        if (member->ignored)
            continue;
        struct detected_bundle *detected = enclosing_bundle(&state, member_folder(bytes_of(member->path)));
        struct bundle_dir *dir = detected ? &detected->dir : &rest;
        vec_push(&dir->members, member);
    }

    bundle->layout = layout_loose_files.name;
    if (state.detected.count)
        bundle->layout = state.detected.items[0].layout->name;
    if (is_hcdiag(&rest))
        bundle->layout = "hcdiag";
    vec_each(detected, &state.detected) {
        apply_layout(&detected->dir, detected->layout);
        vec_free(&detected->dir.members);
    }

    struct bundle_dir pods = layout_kubernetes_take_files(&rest);
    if (pods.members.count) {
        if (state.detected.count == 0)
            bundle->layout = layout_kubernetes.name;
        apply_layout(&pods, &layout_kubernetes);
        vec_free(&pods.members);
    }
    arrange_remaining(&rest);
    make_paths_relative(bundle, top_folder(&state));
    vec_free(&rest.members);
    vec_free(&state.detected);
}
