/* From the user's paths to a bundle: read every file, then let the layouts sort them. */
#include <sys/stat.h>

#include "archive/unpack.h"
#include "base/limit.h"
#include "formats/record/kubernetes.h"
#include "layouts/layout.h"
#include "loader/checksums.h"
#include "loader/member.h"
#include "loader/target_merge.h"

struct bundle_loader {
    struct bundle *bundle;
    struct load_options options;
    bool has_checksums;
    bool in_pipe;            /* the input can't be read again */
    size_t before_checksums; /* how many members came before the first manifest */
};

static bool wants_digest(void *context, const struct walk_file *file) {
    const struct bundle_loader *loader = context;
    return file->size <= CHECKSUMS_MAX_FILE_BYTES && (loader->has_checksums || loader->in_pipe);
}

static bool add_member(void *context, const struct walk_file *file) {
    struct bundle_loader *loader = context;
    struct member member = member_read(loader->bundle->pool, file, loader->options);
    member.position = loader->bundle->members.count;
    if (!loader->has_checksums && layout_cprof.find_root(&member, &(struct bytes){0})) {
        loader->has_checksums = true;
        loader->before_checksums = member.position;
    }
    vec_push(&loader->bundle->members, member);
    return true;
}

static void add_damage(void *context, const char *path, const char *message) {
    struct bundle_loader *loader = context;
    bundle_add_problem(loader->bundle, PROBLEM_TRUNCATED, path, "%s", message);
}

static bool is_pipe(const char *path) {
    struct stat status;
    return strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static struct error *keep_and_walk(const struct walk_options *walk, struct arena *arena, struct bundle_input *input) {
    AUTO(stream) in = NULL;
    struct error *err = walk_open(input->path, &in);
    if (err)
        return err;
    struct bytes all;
    err = stream_read_all_within(LIMIT_PIPE_SIZE, in, &all);
    if (err)
        return error_wrap(err, "%s: save it as a file, because it has to be read twice", walk_input_name(input->path));
    input->content = (struct bytes){arena_copy(arena, all), all.length};
    AUTO(stream) kept = stream_from_bytes(input->content);
    walk_opened(walk, input->path, kept);
    return NULL;
}

void bundle_walk_again(const struct bundle_input *input, const struct walk_options *walk) {
    AUTO(stream) kept = input->content.data ? stream_from_bytes(input->content) : NULL;
    if (kept)
        walk_opened(walk, input->path, kept);
    else if (!is_pipe(input->path))
        error_free(walk_input(walk, input->path)); /* it is among the problems since the first pass */
}

static int by_path_then_position(const void *left, const void *right) {
    const struct member *a = left;
    const struct member *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : COMPARE(a->position, b->position);
}

/* As with tar itself, the last of several files with one path is the one that counts. */
static void sort_members(struct bundle *bundle) {
    vec_sort(&bundle->members, by_path_then_position);
    for (size_t i = 1; i < bundle->members.count; i++) {
        struct member *earlier = &bundle->members.items[i - 1];
        if (strcmp(earlier->path, bundle->members.items[i].path) == 0)
            member_ignore(earlier, "a later file has the same path");
    }
}

static bool holds_evidence(const struct bundle *bundle) {
    /* Any JSON file is a record, so records count only within a layout that gives them a meaning, or as pods. */
    unsigned telling = strcmp(bundle->layout, "files") == 0 ? ~(unsigned)SHAPE_RECORDS : ~0U;
    vec_each(member, &bundle->members)
        if (member->shapes & telling)
            return true;
    vec_each(target, &bundle->targets) {
        vec_each(record, &(*target)->evidence.records) {
            AUTO_FREE kubernetes_objects objects = kubernetes_find_objects(record->document);
            if (objects.count)
                return true;
        }
    }
    return false;
}

static bool holds_known_format(const struct bundle *bundle) {
    vec_each(member, &bundle->members)
        if (member->format && !member->damaged && !(format_shapes(member->format) & SHAPE_RECORDS))
            return true;
    return false;
}

static struct error *explain_single_file(const struct member *member) {
    if (member->damaged)
        return error_new("%s: %s", member->path, member->note);
    if (member->format && member->note && !(format_shapes(member->format) & SHAPE_RECORDS))
        return error_new("%s: it is %s", member->path, member->note);
    if (member->format && !member->note)
        return error_new("%s: it is %s, but holds no profile, metrics or log that can be read", member->path,
                         member->format->name);
    return error_new("%s: not a bundle, a profile, metrics or a log: %s", member->path, member->note);
}

static struct error *explain_emptiness(const struct bundle *bundle) {
    const char *input = walk_input_name(bundle->path);
    size_t count = bundle->members.count;
    if (count == 1 && bundle->members.items[0].loose)
        return explain_single_file(&bundle->members.items[0]);
    vec_each(problem, &bundle->problems)
        if (strcmp(problem->file, input) == 0)
            return error_new("%s: nothing could be read: %s", input, problem->message);
    if (bundle->problems.count)
        return error_new("%s: nothing could be read: %s: %s", input, bundle->problems.items[0].file,
                         bundle->problems.items[0].message);
    if (count == 1 && bundle->members.items[0].format)
        return error_wrap(explain_single_file(&bundle->members.items[0]), "%s", input);
    if (count == 0)
        return error_new("%s: there are no files in it", input);
    if (bundle->inputs.count > 1)
        return error_new("%s and the other inputs: none is a bundle, a profile, metrics or a log", input);
    return error_new("%s: there is no profile, metrics or log among its %zu file%s", input, count,
                     count > 1 ? "s" : "");
}

/* An input that can't be opened is a problem, unless none can. */
static struct error *read_inputs(struct bundle *bundle, struct load_options options) {
    /* Layouts are known by their records, and profiles divide a tree into targets and time what lies beside them. */
    unsigned needed = SHAPE_RECORDS | SHAPE_PROFILES;
    options.skip &= ~needed;
    options.totals_only &= bundle->inputs.count == 1;
    struct bundle_loader loader = {.bundle = bundle, .options = options};
    struct walk_options walk = {add_member,
                                add_damage,
                                &loader,
                                .full_paths = bundle->inputs.count > 1,
                                .split_cluster_dumps = true,
                                .wants_digest = wants_digest};
    AUTO(error) first = NULL;
    vec_each(input, &bundle->inputs) {
        loader.in_pipe = is_pipe(input->path);
        AUTO(error) err = options.read_again && loader.in_pipe ? keep_and_walk(&walk, pool_arena(bundle->pool), input)
                                                               : walk_input(&walk, input->path);
        if (!err)
            continue;
        struct bytes cause = bytes_of(error_message(err));
        if (bytes_consume(&cause, walk_input_name(input->path)))
            bytes_consume(&cause, ":");
        bundle_add_problem(bundle, PROBLEM_UNREADABLE, walk_input_name(input->path), "%s", bytes_trim(cause).data);
        first = first ? first : TAKE(err);
    }
    checksums_add_missing(bundle, loader.before_checksums);
    return bundle->members.count ? NULL : TAKE(first);
}

struct error *bundle_load_with(const char *const *paths, size_t count, struct load_options options,
                               struct bundle **bundle) {
    AUTO(bundle) loaded = xcalloc(1, sizeof *loaded);
    loaded->pool = pool_new();
    for (size_t i = 0; i < count; i++)
        vec_push(&loaded->inputs,
                 (struct bundle_input){.path = arena_copy(pool_arena(loaded->pool), bytes_of(paths[i]))});
    loaded->path = arena_copy(pool_arena(loaded->pool), bytes_of(paths[0]));
    struct error *err = read_inputs(loaded, options);
    if (err)
        return err;
    sort_members(loaded);
    layout_arrange(loaded);
    target_merge_members(loaded);
    if (!holds_evidence(loaded) && !(options.any_format && holds_known_format(loaded)))
        return explain_emptiness(loaded);
    *bundle = TAKE(loaded);
    return NULL;
}

struct error *bundle_load(const char *const *paths, size_t count, struct bundle **bundle) {
    return bundle_load_with(paths, count, (struct load_options){0}, bundle);
}

static bool holds_archive(struct stream *in, size_t depth) {
    AUTO(stream) plain = depth < limit_value(LIMIT_NESTING) ? unpack_decompress(in) : NULL;
    return plain ? holds_archive(plain, depth + 1) : unpack_is_archive(in);
}

bool bundle_is_standalone(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open(path, &in);
    return !err && holds_archive(in, 0);
}
