#include "loader/bundle_load.h"
#include <sys/stat.h>

#include "archive/unpack.h"
#include "base/limit.h"
#include "formats/record/kubernetes.h"
#include "layouts/layout.h"
#include "loader/checksums.h"
#include "loader/decode_queue.h"
#include "loader/input.h"
#include "loader/member.h"
#include "loader/merge_members.h"

struct bundle_loader {
    struct bundle *bundle;
    struct load_options options;
    struct decode_queue *queue;
    bool has_checksums;      /* a cprof manifest has been read */
    bool in_pipe;            /* the current input cannot be read again */
    size_t before_checksums; /* the number of members before that manifest */
};

static bool wants_digest(void *context, const struct walk_file *file) {
    const struct bundle_loader *loader = context;
    return file->size <= CHECKSUMS_MAX_FILE_BYTES && (loader->has_checksums || loader->in_pipe);
}

/* A manifest is decoded at once, because it decides whether the next files are hashed. */
static void decode_member(struct bundle_loader *loader, struct member *member, const struct walk_file *file) {
    bool may_be_manifest = bytes_is(bytes_base_name(bytes_of(file->path)), "manifest.json");
    if (!may_be_manifest && decode_queue_add(loader->queue, file))
        return;
    member_decode(member, loader->bundle->pool, file->content, loader->options);
    struct bytes root;
    if (!loader->has_checksums && layout_cprof.find_root(member, &root)) {
        loader->has_checksums = true;
        loader->before_checksums = member->position;
    }
}

static bool add_member(void *context, const struct walk_file *file) {
    struct bundle_loader *loader = context;
    struct bundle *bundle = loader->bundle;
    vec_push(&bundle->members, member_new(bundle->pool, file));
    struct member *member = vec_last(&bundle->members);
    member->position = bundle->members.count - 1;
    if (!member->note)
        decode_member(loader, member, file);
    member_finish_reading(member, bundle->pool, file, loader->options);
    return true;
}

static void finish_members(void *context) {
    struct bundle_loader *loader = context;
    decode_queue_flush(loader->queue);
}

static void add_damage(void *context, const char *path, const char *message) {
    struct bundle_loader *loader = context;
    bundle_add_problem(loader->bundle, PROBLEM_TRUNCATED, path, "%s", message);
}

static int by_path_then_position(const void *left, const void *right) {
    const struct member *a = left;
    const struct member *b = right;
    int order = strcmp(a->path, b->path);
    if (order)
        return order;
    return COMPARE(a->position, b->position);
}

/* If several files have the same path, the last one wins, as in tar. */
static void sort_members(struct bundle *bundle) {
    vec_sort(&bundle->members, by_path_then_position);
    for (size_t i = 1; i < bundle->members.count; i++) {
        struct member *earlier = &bundle->members.items[i - 1];
        if (strcmp(earlier->path, bundle->members.items[i].path) == 0)
            member_ignore(earlier, "a later file has the same path");
    }
}

static bool holds_evidence(const struct bundle *bundle) {
    /* Any JSON file is a record, so records count only in a known layout, or if they are Kubernetes objects. */
    unsigned evidence_shapes = SHAPE_PROFILES | SHAPE_SERIES | SHAPE_LOG;
    if (strcmp(bundle->layout, layout_loose_files.name) != 0)
        evidence_shapes |= SHAPE_RECORDS;
    vec_each(member, &bundle->members)
        if (member->shapes & evidence_shapes)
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

static struct error *unusable_file_error(const struct member *member) {
    if (member->damaged)
        return error_new("%s: %s", member->path, member->note);
    if (member->format && member->note && !(format_shapes(member->format) & SHAPE_RECORDS))
        return error_new("%s: it is %s", member->path, member->note);
    if (member->format && !member->note)
        return error_new("%s: it is %s, but holds no profile, metrics or log that can be read", member->path,
                         member->format->name);
    return error_new("%s: not a bundle, a profile, metrics or a log: %s", member->path, member->note);
}

/* The error for a bundle that holds no evidence. */
static struct error *no_evidence_error(const struct bundle *bundle) {
    const char *input = walk_input_name(bundle->path);
    size_t count = bundle->members.count;
    if (count == 1 && bundle->members.items[0].loose)
        return unusable_file_error(&bundle->members.items[0]);
    vec_each(problem, &bundle->problems)
        if (strcmp(problem->file, input) == 0)
            return error_new("%s: nothing could be read: %s", input, problem->message);
    if (bundle->problems.count)
        return error_new("%s: nothing could be read: %s: %s", input, bundle->problems.items[0].file,
                         bundle->problems.items[0].message);
    if (count == 1 && bundle->members.items[0].format)
        return error_wrap(unusable_file_error(&bundle->members.items[0]), "%s", input);
    if (count == 0)
        return error_new("%s: there are no files in it", input);
    if (bundle->inputs.count > 1)
        return error_new("%s and the other inputs: none is a bundle, a profile, metrics or a log", input);
    return error_new("%s: there is no profile, metrics or log among its %zu file%s", input, count,
                     count > 1 ? "s" : "");
}

static struct error *read_input(struct bundle_loader *loader, struct bundle_input *input) {
    loader->in_pipe = bundle_input_is_pipe(input);
    if (loader->in_pipe && loader->options.read_again) {
        struct error *err = bundle_input_keep(input, pool_arena(loader->bundle->pool));
        if (err)
            return err;
    }
    struct walk_options walk = {
        .visit = add_member,
        .damage = add_damage,
        .wants_digest = wants_digest,
        .finish = finish_members,
        .context = loader,
        .max_gzip_buffer = DECODE_QUEUE_MAX_FILE_BYTES,
        .full_paths = loader->bundle->inputs.count > 1,
        .split_cluster_dumps = true,
    };
    return bundle_input_walk(input, &walk);
}

static void add_unreadable_input(struct bundle *bundle, const struct bundle_input *input, const struct error *err) {
    const char *name = walk_input_name(input->path);
    struct bytes cause = bytes_of(error_message(err));
    if (bytes_consume(&cause, name))
        bytes_consume(&cause, ":");
    bundle_add_problem(bundle, PROBLEM_UNREADABLE, name, "%s", bytes_trim(cause).data);
}

/* An input that cannot be opened becomes a problem. It is an error only if no file was found at all. */
static struct error *read_inputs(struct bundle *bundle, struct load_options options) {
    /* Layouts need records to recognise a bundle, and profiles to find its targets and the times of other files. */
    options.skip &= ~(unsigned)(SHAPE_RECORDS | SHAPE_PROFILES);
    if (bundle->inputs.count > 1)
        options.totals_only = false;
    AUTO(decode_queue) queue = decode_queue_new(bundle, options);
    struct bundle_loader loader = {.bundle = bundle, .options = options, .queue = queue};
    AUTO(error) first_error = NULL;
    vec_each(input, &bundle->inputs) {
        AUTO(error) err = read_input(&loader, input);
        if (!err)
            continue;
        add_unreadable_input(bundle, input, err);
        if (!first_error)
            first_error = TAKE(err);
    }
    checksums_add_missing(bundle, loader.before_checksums);
    if (bundle->members.count)
        return NULL;
    return TAKE(first_error);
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
    merge_members_into_targets(loaded);
    if (!holds_evidence(loaded) && !(options.any_format && holds_known_format(loaded)))
        return no_evidence_error(loaded);
    *bundle = TAKE(loaded);
    return NULL;
}

struct error *bundle_load(const char *const *paths, size_t count, struct bundle **bundle) {
    return bundle_load_with(paths, count, (struct load_options){0}, bundle);
}

/* Looks through any layers of compression. */
static bool holds_archive(struct stream *in, size_t depth) {
    AUTO(stream) decompressed = NULL;
    if (depth < limit_value(LIMIT_NESTING))
        decompressed = unpack_decompress(in);
    if (decompressed)
        return holds_archive(decompressed, depth + 1);
    return unpack_is_archive(in);
}

bool bundle_is_standalone(const char *path) {
    struct stat status;
    if (strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    AUTO(stream) in = NULL;
    AUTO(error) err = stream_open(path, &in);
    return !err && holds_archive(in, 0);
}
