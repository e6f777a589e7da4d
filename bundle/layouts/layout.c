#include "layouts/layout.h"

#include "base/interner.h"
#include "layouts/capture_time.h"
#include "layouts/failed_requests.h"
#include "layouts/kubernetes.h"

/* Ours comes first, because it also holds the files that would make it Consul's. */
static const struct layout *const layouts[] = {&layout_cprof, &layout_consul, &layout_vault, &layout_nomad};

struct detected_bundle {
    const struct layout *layout;
    struct bundle_dir site;
};

struct layout_state {
    struct bundle *bundle;
    struct interner *roots;
    VEC(struct detected_bundle) claims; /* by the id of the root */
};

const char *layout_skip_reason(const char *path) {
    const char *reason = NULL;
    for (size_t i = 0; i < COUNT_OF(layouts) && !reason; i++)
        reason = layouts[i]->skip_reason ? layouts[i]->skip_reason(bytes_of(path)) : NULL;
    return reason;
}

static struct bytes parent_of(struct bytes folder) {
    return member_folder(bytes_prefix(folder, folder.length - 1));
}

/* The innermost claim to `folder` or to one above it. */
static struct detected_bundle *claim_over(const struct layout_state *arranger, struct bytes folder) {
    for (;; folder = parent_of(folder)) {
        uint32_t id = interner_find(arranger->roots, folder);
        if (id != INTERNER_NOT_FOUND)
            return &arranger->claims.items[id];
        if (folder.length == 0)
            return NULL;
    }
}

static void add_claim(struct layout_state *arranger, const struct layout *layout, struct bytes root) {
    const struct detected_bundle *outer = claim_over(arranger, root);
    if (outer &&
        (outer->site.root.length == root.length || (outer->layout == &layout_cprof && layout != &layout_cprof)))
        return;
    struct bundle_dir site = {.bundle = arranger->bundle};
    site.root = interner_key(arranger->roots, interner_add(arranger->roots, root));
    vec_push(&arranger->claims, (struct detected_bundle){layout, site});
}

static const struct layout *layout_named_by(struct bytes folder) {
    struct bytes name = bytes_base_name(bytes_prefix(folder, folder.length - 1));
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        for (size_t j = 0; j < COUNT_OF(layouts[i]->folder_prefixes); j++)
            if (layouts[i]->folder_prefixes[j] && bytes_starts_with(name, layouts[i]->folder_prefixes[j]))
                return layouts[i];
    return NULL;
}

static void claim_by_folder_name(struct layout_state *arranger, const struct member *member) {
    struct bytes folder = member_folder(bytes_of(member->path));
    if (member->loose || !member->shapes || claim_over(arranger, folder))
        return;
    while (folder.length && !layout_named_by(folder))
        folder = parent_of(folder);
    if (folder.length)
        add_claim(arranger, layout_named_by(folder), folder);
}

static void find_claims(struct layout_state *arranger) {
    struct bytes root;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        vec_each(member, &arranger->bundle->members)
            if (layouts[i]->find_root(member, &root))
                add_claim(arranger, layouts[i], root);
    vec_each(member, &arranger->bundle->members)
        claim_by_folder_name(arranger, member);
}

static void widen_bundle(struct bundle *bundle, const struct bundle_dir *site) {
    if (!site->start || !bundle->start) {
        bundle->duration = bundle->start ? bundle->duration : MAX(bundle->duration, site->duration);
        bundle->start = MAX(bundle->start, site->start);
        return;
    }
    int64_t start = MIN(bundle->start, site->start);
    bundle->duration =
        MAX(wrapping_add(bundle->start - start, bundle->duration), wrapping_add(site->start - start, site->duration));
    bundle->start = start;
}

static void arrange_site(struct bundle_dir *site, const struct layout *layout) {
    size_t first_target = site->bundle->targets.count;
    layout->arrange(site);
    capture_time_assign(site);
    failed_requests_report(site);
    widen_bundle(site->bundle, site);
    for (size_t i = first_target; i < site->bundle->targets.count; i++) {
        struct bundle_target *target = site->bundle->targets.items[i];
        target->start = site->start;
        target->duration = site->duration;
        target->is_attachment |= layout == &layout_loose_files && first_target > 0;
    }
    /* Several bundles in one input may well be of one node, or not name theirs. */
    for (size_t i = first_target; i < site->bundle->targets.count && site->root.length; i++)
        site->bundle->targets.items[i]->folder =
            arena_copy(pool_arena(site->bundle->pool), bytes_prefix(site->root, site->root.length - 1));
    if (layout != &layout_loose_files)
        vec_each(member, &site->members)
            (*member)->time = (*member)->time ? (*member)->time : site->start;
}

/* What lies beside a bundle belongs to its one target, unless it has profiles, which may be of any process. */
static void arrange_rest(struct bundle_dir *rest) {
    unsigned shapes = 0;
    vec_each(member, &rest->members)
        shapes |= (*member)->shapes;
    size_t targets = rest->bundle->targets.count;
    if (targets == 0 || shapes & SHAPE_PROFILES || (targets > 1 && shapes & ~(unsigned)SHAPE_RECORDS)) {
        arrange_site(rest, &layout_loose_files);
        return;
    }
    capture_time_assign(rest);
    vec_each(member, &rest->members)
        (*member)->target = targets == 1 ? rest->bundle->targets.items[0] : NULL;
}

static bool is_hcdiag(const struct bundle_dir *rest) {
    vec_each(member, &rest->members) {
        const cJSON *manifest = member_document(*member, "manifest.json");
        manifest = manifest ? manifest : member_document(*member, "Manifest.json");
        if (json_at(manifest, "started_at") && json_at(manifest, "configuration"))
            return true;
    }
    return false;
}

/* The folder that paths are told from: a lone bundle's own, else the deepest that holds everything. */
static struct bytes top_folder(const struct layout_state *arranger) {
    const struct bundle *bundle = arranger->bundle;
    if (arranger->claims.count == 1)
        return arranger->claims.items[0].site.root;
    if (bundle->members.count == 0 || bundle->inputs.count > 1)
        return bytes_of("");
    return member_shared_folder(&bundle->members.items[0], vec_last(&bundle->members));
}

/* In place, because all that a file gave points at the same string. */
static void shorten(const char *path, const char *top) {
    struct bytes rest = bytes_of(path);
    if (bytes_consume(&rest, top) && rest.length)
        memmove((char *)path, rest.data, rest.length + 1);
}

static void shorten_paths(struct bundle *bundle, struct bytes top_folder) {
    AUTO_FREE char *top = bytes_dup(top_folder);
    vec_each(member, &bundle->members)
        if (!member->loose)
            shorten(member->path, top);
    vec_each(problem, &bundle->problems)
        if (strcmp(problem->file, bundle->path) != 0)
            shorten(problem->file, top);
    vec_each(target, &bundle->targets)
        if ((*target)->folder)
            shorten((*target)->folder, top);
}

void layout_arrange(struct bundle *bundle) {
    AUTO(interner) roots = interner_new();
    struct layout_state arranger = {.bundle = bundle, .roots = roots};
    find_claims(&arranger);
    struct bundle_dir rest = {.bundle = bundle, .root = bytes_of("")};
    vec_each(member, &bundle->members) {
        struct detected_bundle *claim = claim_over(&arranger, member_folder(bytes_of(member->path)));
        struct bundle_dir *site = claim ? &claim->site : &rest;
        if (!member->ignored)
            vec_push(&site->members, member);
    }
    bundle->layout = arranger.claims.count ? arranger.claims.items[0].layout->name : layout_loose_files.name;
    if (is_hcdiag(&rest))
        bundle->layout = "hcdiag";
    vec_each(claim, &arranger.claims) {
        arrange_site(&claim->site, claim->layout);
        vec_free(&claim->site.members);
    }
    struct bundle_dir pods = layout_kubernetes_take_site(&rest);
    if (pods.members.count) {
        if (arranger.claims.count == 0)
            bundle->layout = layout_kubernetes.name;
        arrange_site(&pods, &layout_kubernetes);
        vec_free(&pods.members);
    }
    arrange_rest(&rest);
    shorten_paths(bundle, top_folder(&arranger));
    vec_free(&rest.members);
    vec_free(&arranger.claims);
}
