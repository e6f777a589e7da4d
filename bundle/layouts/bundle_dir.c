#include "layouts/bundle_dir.h"

#include "base/timestamp.h"
#include "base/units.h"

struct bytes bundle_dir_path(const struct bundle_dir *dir, const struct member *member) {
    return bytes_skip(bytes_of(member->path), dir->root.length);
}

/* The first member whose path does not sort before `path`, or NULL. */
static struct member *lower_bound(const struct bundle_dir *dir, const char *path) {
    size_t low = 0;
    size_t high = dir->members.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(dir->members.items[middle]->path + dir->root.length, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < dir->members.count ? dir->members.items[low] : NULL;
}

struct member *bundle_dir_member(const struct bundle_dir *dir, const char *path) {
    struct member *member = lower_bound(dir, path);
    if (!member || !bytes_is(bundle_dir_path(dir, member), path))
        return NULL;
    return member;
}

bool bundle_dir_has_folder(const struct bundle_dir *dir, const char *path) {
    AUTO_FREE char *folder = xasprintf("%s/", path);
    const struct member *member = lower_bound(dir, folder);
    return member && bytes_starts_with(bundle_dir_path(dir, member), folder);
}

const cJSON *bundle_dir_document(const struct bundle_dir *dir, const char *path) {
    const struct member *member = bundle_dir_member(dir, path);
    if (!member || member->evidence.records.count == 0)
        return NULL;
    return member->evidence.records.items[0].document;
}

struct bundle_target *bundle_dir_add_target(struct bundle_dir *dir, const char *name, const char *service,
                                            const char *version) {
    struct arena *arena = pool_arena(dir->bundle->pool);
    struct bundle_target *target = bundle_add_target(dir->bundle, name ? name : "");
    if (service)
        target->service = arena_copy(arena, bytes_of(service));
    if (version)
        target->version = arena_copy(arena, bytes_of(version));
    return target;
}

void bundle_dir_assign_remaining(struct bundle_dir *dir, struct bundle_target *target) {
    vec_each(member, &dir->members)
        if (!(*member)->target)
            (*member)->target = target;
}

int64_t layout_duration_from_seconds(double seconds) {
    const double ten_years = 10 * 365 * 86400.0;
    if (seconds > 0 && seconds < ten_years)
        return (int64_t)(seconds * (double)SECOND);
    return 0;
}

int64_t layout_duration_at(const cJSON *document, const char *path) {
    const char *text = json_text(document, path);
    int64_t duration = 0;
    if (!text || !units_parse_duration(bytes_of(text), &duration))
        return 0;
    return layout_duration_from_seconds(timestamp_seconds(duration));
}

/* Equal strings get the same pointer, which the removal of duplicates relies on. */
static const char *intern(struct bundle_dir *dir, const char *text) {
    struct pool *pool = dir->bundle->pool;
    return pool_string(pool, pool_add_string(pool, bytes_of(text)));
}

void bundle_dir_add_missing(struct bundle_dir *dir, struct bundle_target *target, const char *capture,
                            const char *reason) {
    vec_push(&target->absent, (struct missing_capture){intern(dir, capture), intern(dir, reason)});
}

void bundle_dir_add_failure(struct bundle_dir *dir, const char *capture, struct failed_request failure) {
    failure.file = arena_copy(pool_arena(dir->bundle->pool), bytes_of(failure.file));
    failure.reason = intern(dir, failure.reason);
    vec_push(&dir->failures, failure);
    if (!failure.target || failure.retried)
        return;
    bundle_dir_add_missing(dir, failure.target, capture, failure.reason);
    if (bytes_starts_with(bytes_of(failure.reason), "refused (HTTP 40"))
        failure.target->refused_requests++;
}
