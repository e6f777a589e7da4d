#include "loader/checksums.h"

#include "base/interner.h"
#include "loader/input.h"

struct checksum_pass {
    struct bundle *bundle;
    struct interner *paths;
    VEC(struct member *) members; /* by the id of the path */
    size_t remaining;
};

static struct member *member_for(const struct checksum_pass *pass, const struct walk_file *file) {
    uint32_t id = interner_find(pass->paths, bytes_of(file->path));
    return id < pass->members.count ? pass->members.items[id] : NULL;
}

static bool wants_digest(void *context, const struct walk_file *file) {
    return member_for(context, file) && file->size <= CHECKSUMS_MAX_FILE_BYTES;
}

static bool hash_file(void *context, const struct walk_file *file) {
    struct checksum_pass *pass = context;
    struct member *member = member_for(pass, file);
    if (!member)
        return true;
    uint8_t digest[WALK_DIGEST_BYTES];
    if (walk_digest(file, digest))
        member->sha256 = (const uint8_t *)arena_copy(pool_arena(pass->bundle->pool), KEY_OF(digest));
    pass->remaining--;
    return pass->remaining > 0;
}

void checksums_add_missing(struct bundle *bundle, size_t count) {
    AUTO(interner) paths = interner_new();
    struct checksum_pass pass = {.bundle = bundle, .paths = paths};
    for (size_t i = 0; i < count; i++) {
        struct member *member = &bundle->members.items[i];
        if (member->sha256 || member->loose || member->size > CHECKSUMS_MAX_FILE_BYTES)
            continue;
        /* Of several files with the same path, the last one wins, and its hash overwrites the others. */
        *vec_at(&pass.members, interner_add(paths, bytes_of(member->walk_path))) = member;
        pass.remaining++;
    }
    struct walk_options walk = {
        .visit = hash_file, .context = &pass, .full_paths = bundle->inputs.count > 1, .wants_digest = wants_digest};
    vec_each(input, &bundle->inputs)
        if (pass.remaining)
            bundle_input_walk_again(input, &walk);
    vec_free(&pass.members);
}
