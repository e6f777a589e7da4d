#include "symbols/symbolizer.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "symbols/binary.h"

struct given_binary {
    const char *path; /* as the user gave it */
    struct binary *binary;
    bool accounted_for; /* it has named something, or has been refused */
    bool matched;       /* to a mapping of the present profile */
};

struct symbolizer {
    VEC(struct given_binary) candidates;
};

/* The mappings that one profile's unnamed frames are in, and whose each is. */
struct mapping_matches {
    struct pool *pool;
    struct interner *mappings;
    VEC(struct given_binary *) owners;
};

bool symbolizer_can_read(const char *path) {
    AUTO(binary) binary = NULL;
    AUTO(error) err = binary_open(path, &binary);
    return !err;
}

struct error *symbolizer_open(const char *const *paths, size_t count, struct symbolizer **symbolizer) {
    AUTO(symbolizer) opened = xcalloc(1, sizeof *opened);
    for (size_t i = 0; i < count; i++) {
        struct given_binary candidate = {.path = paths[i]};
        struct error *err = binary_open(paths[i], &candidate.binary);
        if (err)
            return err;
        vec_push(&opened->candidates, candidate);
    }
    *symbolizer = TAKE(opened);
    return NULL;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    vec_each(candidate, &symbolizer->candidates)
        binary_free(candidate->binary);
    vec_free(&symbolizer->candidates);
    free(symbolizer);
}

static void collect_mappings(struct mapping_matches *matching, const struct profile *profile) {
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        for (size_t i = 0; i < stack.depth; i++) {
            const struct frame *frame = pool_frame(profile->pool, stack.frames[i]);
            if (frame->flags & FRAME_UNNAMED)
                interner_add(matching->mappings, KEY_OF(frame->mapping));
        }
    }
    vec_extend(&matching->owners, interner_count(matching->mappings));
}

static const struct mapping *mapping_at(const struct mapping_matches *matching, size_t position) {
    const mapping_id *id = (const void *)interner_key(matching->mappings, (uint32_t)position).data;
    return pool_mapping(matching->pool, *id);
}

static struct bytes file_name(const char *path) {
    struct bytes name = bytes_base_name(bytes_of(path));
    return bytes_prefix(name, name.length - (bytes_ends_with(name, " (deleted)") ? strlen(" (deleted)") : 0));
}

static struct given_binary *find_owner(struct symbolizer *symbolizer, struct pool *pool,
                                       const struct mapping *mapping) {
    struct bytes name = file_name(pool_string(pool, mapping->file));
    struct given_binary *namesake = NULL;
    vec_each(candidate, &symbolizer->candidates) {
        if (mapping->build_id && binary_has_build_id(candidate->binary, pool_string(pool, mapping->build_id)))
            return candidate;
        if (!namesake && (bytes_equal(name, file_name(candidate->path)) ||
                          bytes_equal(name, file_name(binary_path(candidate->binary)))))
            namesake = candidate;
    }
    return namesake;
}

/* The file of the one program among the mappings; 0 if there is none. False if there are several. */
static bool find_program(const struct mapping_matches *matching, string_id *program) {
    for (size_t i = 0; i < matching->owners.count; i++) {
        string_id file = mapping_at(matching, i)->file;
        struct bytes name = file_name(pool_string(matching->pool, file));
        if (!file || bytes_starts_with(name, "[") || bytes_contains(name, ".so") || bytes_ends_with(name, ".map"))
            continue;
        if (*program && *program != file)
            return false;
        *program = file;
    }
    return true;
}

/* A binary that was copied from a server has often been renamed. */
static void match_renamed_program(struct symbolizer *symbolizer, struct mapping_matches *matching) {
    string_id program = 0;
    struct given_binary *spare = NULL;
    vec_each(candidate, &symbolizer->candidates)
        if (!spare && !candidate->matched && binary_is_program(candidate->binary))
            spare = candidate;
    if (!find_program(matching, &program))
        return;
    for (size_t i = 0; i < matching->owners.count; i++)
        if (!matching->owners.items[i] && mapping_at(matching, i)->file == program)
            matching->owners.items[i] = spare;
}

static struct error *refuse_other_builds(struct mapping_matches *matching) {
    struct error *err = NULL;
    for (size_t i = 0; i < matching->owners.count; i++) {
        struct given_binary *owner = matching->owners.items[i];
        const char *wanted = pool_string(matching->pool, mapping_at(matching, i)->build_id);
        if (!owner || !*wanted || binary_has_build_id(owner->binary, wanted))
            continue;
        const char *found = binary_build_id(owner->binary);
        if (!err)
            err = error_new("%s was not used: its build id is %s, and the profile is of %s; "
                            "give --binary the very build that was running",
                            owner->path, *found ? found : "missing", wanted);
        owner->accounted_for = true;
        matching->owners.items[i] = NULL;
    }
    return err;
}

static void symbolize_frame(void *context, frame_id id, frame_list *out) {
    struct mapping_matches *matching = context;
    const struct frame *frame = pool_frame(matching->pool, id);
    struct given_binary *owner = NULL;
    if (frame->flags & FRAME_UNNAMED)
        owner = matching->owners.items[interner_find(matching->mappings, KEY_OF(frame->mapping))];
    if (owner && binary_symbolize(owner->binary, matching->pool, *frame, out))
        owner->accounted_for = true;
    else
        vec_push(out, id);
}

struct error *symbolizer_apply(struct symbolizer *symbolizer, struct profile *profile) {
    if (!symbolizer->candidates.count)
        return NULL;
    AUTO(interner) mappings = interner_new();
    struct mapping_matches matching = {.pool = profile->pool, .mappings = mappings};
    collect_mappings(&matching, profile);
    vec_each(candidate, &symbolizer->candidates)
        candidate->matched = false;
    for (size_t i = 0; i < matching.owners.count; i++)
        if ((matching.owners.items[i] = find_owner(symbolizer, profile->pool, mapping_at(&matching, i))))
            matching.owners.items[i]->matched = true;
    match_renamed_program(symbolizer, &matching);
    struct error *err = refuse_other_builds(&matching);
    if (matching.owners.count)
        stack_rewrite_frames(profile, symbolize_frame, &matching);
    vec_free(&matching.owners);
    return err;
}

const char *symbolizer_claim(struct symbolizer *symbolizer, const char *build_id) {
    if (!symbolizer)
        return NULL;
    vec_each(candidate, &symbolizer->candidates) {
        if (binary_has_build_id(candidate->binary, build_id)) {
            candidate->accounted_for = true;
            return candidate->path;
        }
    }
    return NULL;
}

struct error *symbolizer_unused(const struct symbolizer *symbolizer) {
    AUTO_BUFFER paths = {0};
    vec_each(candidate, &symbolizer->candidates)
        if (!candidate->accounted_for)
            buffer_printf(&paths, "%s%s", paths.length ? ", " : "", candidate->path);
    if (!paths.length)
        return NULL;
    return error_new("no address was named from %s: either the profiles have their names already, "
                     "or it has no symbols, or it is not what was profiled",
                     buffer_text(&paths));
}
