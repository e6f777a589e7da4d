#include "symbols/symbolizer.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "symbols/binary.h"

struct given_binary {
    const char *path; /* as the user gave it */
    struct binary *binary;
    bool accounted_for; /* it has symbolized a frame, or was reported as the wrong build */
    bool matched;       /* to a mapping of the current profile */
};

struct symbolizer {
    VEC(struct given_binary) candidates;
};

/* The mappings that contain a profile's unnamed frames, and the binary that is matched to each. */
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
        struct given_binary given = {.path = paths[i]};
        struct error *err = binary_open(paths[i], &given.binary);
        if (err)
            return err;
        vec_push(&opened->candidates, given);
    }
    *symbolizer = TAKE(opened);
    return NULL;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    vec_each(given, &symbolizer->candidates)
        binary_free(given->binary);
    vec_free(&symbolizer->candidates);
    free(symbolizer);
}

static void collect_mappings(struct mapping_matches *matches, const struct profile *profile) {
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        for (size_t i = 0; i < stack.depth; i++) {
            const struct frame *frame = pool_frame(profile->pool, stack.frames[i]);
            if (frame->flags & FRAME_UNNAMED)
                interner_add(matches->mappings, KEY_OF(frame->mapping));
        }
    }
    vec_extend(&matches->owners, interner_count(matches->mappings));
}

static const struct mapping *mapping_at(const struct mapping_matches *matches, size_t position) {
    const mapping_id *id = (const void *)interner_key(matches->mappings, (uint32_t)position).data;
    return pool_mapping(matches->pool, *id);
}

static struct bytes file_name(const char *path) {
    return binary_strip_deleted(bytes_base_name(bytes_of(path)));
}

static struct given_binary *find_owner(struct symbolizer *symbolizer, struct pool *pool,
                                       const struct mapping *mapping) {
    struct bytes name = file_name(pool_string(pool, mapping->file));
    struct given_binary *same_name = NULL;
    vec_each(given, &symbolizer->candidates) {
        if (mapping->build_id && binary_has_build_id(given->binary, pool_string(pool, mapping->build_id)))
            return given;
        if (!same_name &&
            (bytes_equal(name, file_name(given->path)) || bytes_equal(name, file_name(binary_path(given->binary)))))
            same_name = given;
    }
    return same_name;
}

/* Sets `program` to the file of the only program among the mappings, or leaves it 0. False if there are several. */
static bool find_program(const struct mapping_matches *matches, string_id *program) {
    for (size_t i = 0; i < matches->owners.count; i++) {
        string_id file = mapping_at(matches, i)->file;
        struct bytes name = file_name(pool_string(matches->pool, file));
        if (!file || bytes_starts_with(name, "[") || bytes_contains(name, ".so") || bytes_ends_with(name, ".map"))
            continue;
        if (*program && *program != file)
            return false;
        *program = file;
    }
    return true;
}

/* A binary that was copied from a server has often been renamed. */
static void match_renamed_program(struct symbolizer *symbolizer, struct mapping_matches *matches) {
    string_id program = 0;
    struct given_binary *unmatched = NULL;
    vec_each(given, &symbolizer->candidates)
        if (!unmatched && !given->matched && binary_is_program(given->binary))
            unmatched = given;
    if (!find_program(matches, &program))
        return;
    for (size_t i = 0; i < matches->owners.count; i++)
        if (!matches->owners.items[i] && mapping_at(matches, i)->file == program)
            matches->owners.items[i] = unmatched;
}

static struct error *refuse_other_builds(struct mapping_matches *matches) {
    struct error *err = NULL;
    for (size_t i = 0; i < matches->owners.count; i++) {
        struct given_binary *owner = matches->owners.items[i];
        const char *wanted = pool_string(matches->pool, mapping_at(matches, i)->build_id);
        if (!owner || !*wanted || binary_has_build_id(owner->binary, wanted))
            continue;
        const char *found = binary_build_id(owner->binary);
        if (!err)
            err = error_new("%s was not used: its build id is %s, and the profile is of %s; "
                            "give --binary the very build that was running",
                            owner->path, *found ? found : "missing", wanted);
        owner->accounted_for = true;
        matches->owners.items[i] = NULL;
    }
    return err;
}

static void symbolize_frame(void *context, frame_id id, frame_list *out) {
    struct mapping_matches *matches = context;
    const struct frame *frame = pool_frame(matches->pool, id);
    struct given_binary *owner = NULL;
    if (frame->flags & FRAME_UNNAMED)
        owner = matches->owners.items[interner_find(matches->mappings, KEY_OF(frame->mapping))];
    if (owner && binary_symbolize(owner->binary, matches->pool, *frame, out))
        owner->accounted_for = true;
    else
        vec_push(out, id);
}

struct error *symbolizer_apply(struct symbolizer *symbolizer, struct profile *profile) {
    if (!symbolizer->candidates.count)
        return NULL;
    AUTO(interner) mappings = interner_new();
    struct mapping_matches matches = {.pool = profile->pool, .mappings = mappings};
    collect_mappings(&matches, profile);
    vec_each(given, &symbolizer->candidates)
        given->matched = false;
    for (size_t i = 0; i < matches.owners.count; i++) {
        struct given_binary *owner = find_owner(symbolizer, profile->pool, mapping_at(&matches, i));
        matches.owners.items[i] = owner;
        if (owner)
            owner->matched = true;
    }
    match_renamed_program(symbolizer, &matches);
    struct error *err = refuse_other_builds(&matches);
    if (matches.owners.count)
        stack_rewrite_frames(profile, symbolize_frame, &matches);
    vec_free(&matches.owners);
    return err;
}

const char *symbolizer_claim(struct symbolizer *symbolizer, const char *build_id) {
    if (!symbolizer)
        return NULL;
    vec_each(given, &symbolizer->candidates) {
        if (binary_has_build_id(given->binary, build_id)) {
            given->accounted_for = true;
            return given->path;
        }
    }
    return NULL;
}

struct error *symbolizer_unused(const struct symbolizer *symbolizer) {
    AUTO_BUFFER paths = {0};
    vec_each(given, &symbolizer->candidates)
        if (!given->accounted_for)
            buffer_printf(&paths, "%s%s", paths.length ? ", " : "", given->path);
    if (!paths.length)
        return NULL;
    return error_new("no address was named from %s: either the profiles have their names already, "
                     "or it has no symbols, or it is not what was profiled",
                     buffer_text(&paths));
}
