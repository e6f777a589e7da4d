#include "layouts/bundle_dir.h"

#include "base/timestamp.h"
#include "base/units.h"

struct bytes bundle_dir_path(const struct bundle_dir *site, const struct member *member) {
    return bytes_skip(bytes_of(member->path), site->root.length);
}

/* The first member whose path does not sort before `path`, or NULL. */
static struct member *first_from(const struct bundle_dir *site, const char *path) {
    size_t low = 0;
    for (size_t high = site->members.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(site->members.items[middle]->path + site->root.length, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < site->members.count ? site->members.items[low] : NULL;
}

struct member *bundle_dir_member(const struct bundle_dir *site, const char *path) {
    struct member *member = first_from(site, path);
    return member && bytes_is(bundle_dir_path(site, member), path) ? member : NULL;
}

bool bundle_dir_has_folder(const struct bundle_dir *site, const char *path) {
    AUTO_FREE char *folder = xasprintf("%s/", path);
    const struct member *member = first_from(site, folder);
    return member && bytes_starts_with(bundle_dir_path(site, member), folder);
}

const cJSON *bundle_dir_document(const struct bundle_dir *site, const char *path) {
    const struct member *member = bundle_dir_member(site, path);
    return member && member->evidence.records.count ? member->evidence.records.items[0].document : NULL;
}

struct bundle_target *bundle_dir_add_target(struct bundle_dir *site, const char *name, const char *service,
                                            const char *version) {
    struct arena *arena = pool_arena(site->bundle->pool);
    struct bundle_target *target = bundle_add_target(site->bundle, name ? name : "");
    target->service = arena_copy(arena, bytes_of(service ? service : ""));
    target->version = arena_copy(arena, bytes_of(version ? version : ""));
    return target;
}

void bundle_dir_assign_remaining(struct bundle_dir *site, struct bundle_target *target) {
    vec_each(member, &site->members)
        if (!(*member)->target)
            (*member)->target = target;
}

int64_t layout_duration_from_seconds(double seconds) {
    const double ten_years = 10 * 365 * 86400.0;
    return seconds > 0 && seconds < ten_years ? (int64_t)(seconds * (double)SECOND) : 0;
}

int64_t layout_duration_at(const cJSON *document, const char *path) {
    const char *text = json_text(document, path);
    int64_t duration = 0;
    return text && units_parse_duration(bytes_of(text), &duration)
               ? layout_duration_from_seconds(timestamp_seconds(duration))
               : 0;
}

void bundle_dir_add_missing(struct bundle_dir *site, struct bundle_target *target, const char *capture,
                            const char *reason) {
    struct pool *pool = site->bundle->pool;
    vec_push(&target->absent, (struct missing_capture){pool_string(pool, pool_add_string(pool, bytes_of(capture))),
                                                       pool_string(pool, pool_add_string(pool, bytes_of(reason)))});
}

void bundle_dir_add_failure(struct bundle_dir *site, const char *capture, struct failed_request failure) {
    struct pool *pool = site->bundle->pool;
    failure.file = arena_copy(pool_arena(pool), bytes_of(failure.file));
    failure.reason = pool_string(pool, pool_add_string(pool, bytes_of(failure.reason)));
    vec_push(&site->failures, failure);
    if (!failure.target || failure.retried)
        return;
    bundle_dir_add_missing(site, failure.target, capture, failure.reason);
    failure.target->refused_requests += bytes_starts_with(bytes_of(failure.reason), "refused (HTTP 40");
}
