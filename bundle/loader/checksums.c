#include "loader/checksums.h"

#include "archive/walk.h"
#include "base/interner.h"

struct checksum_pass {
    struct bundle *bundle;
    struct interner *paths;
    VEC(struct member *) members; /* by the id of the path */
    size_t remaining;
};

static struct member *member_for(const struct checksum_pass *hasher, const struct walk_file *file) {
    uint32_t id = interner_find(hasher->paths, bytes_of(file->path));
    return id < hasher->members.count ? hasher->members.items[id] : NULL;
}

static bool wants_digest(void *context, const struct walk_file *file) {
    return member_for(context, file) && file->size <= CHECKSUMS_MAX_FILE_BYTES;
}

static bool hash_file(void *context, const struct walk_file *file) {
    struct checksum_pass *hasher = context;
    struct member *member = member_for(hasher, file);
    if (!member)
        return true;
    uint8_t digest[WALK_DIGEST_BYTES];
    if (walk_digest(file, digest))
        member->sha256 = (const uint8_t *)arena_copy(pool_arena(hasher->bundle->pool), KEY_OF(digest));
    return --hasher->remaining > 0;
}

void checksums_add_missing(struct bundle *bundle, size_t count) {
    AUTO(interner) paths = interner_new();
    struct checksum_pass hasher = {.bundle = bundle, .paths = paths};
    for (size_t i = 0; i < count; i++) {
        struct member *member = &bundle->members.items[i];
        if (member->sha256 || member->loose || member->size > CHECKSUMS_MAX_FILE_BYTES)
            continue;
        /* Of several files with one path, the last counts, and is the last to be hashed. */
        *vec_at(&hasher.members, interner_add(paths, bytes_of(member->walk_path))) = member;
        hasher.remaining++;
    }
    struct walk_options walk = {
        .visit = hash_file, .context = &hasher, .full_paths = bundle->inputs.count > 1, .wants_digest = wants_digest};
    vec_each(input, &bundle->inputs)
        if (hasher.remaining)
            bundle_walk_again(input, &walk);
    vec_free(&hasher.members);
}
