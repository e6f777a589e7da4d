/* bundle_each_log_line: a second pass over a bundle's inputs, which yields the lines of its logs. */
#include "base/interner.h"
#include "formats/format_table.h"
#include "loader/bundle_load.h"
#include "loader/input.h"

struct log_member {
    const struct member *member; /* NULL once it has been read */
    size_t replaced;             /* the number of earlier files with the same path that are still to be skipped */
};

struct log_line_reader {
    bundle_line_visitor *visit;
    void *context;
    struct interner *paths;
    VEC(struct log_member) logs; /* by the id of the path */
    const struct member *current;
    bool stopped;
};

static bool take_line(void *context, const struct log_line *line) {
    struct log_line_reader *reader = context;
    reader->stopped = !reader->visit(reader->context, reader->current, line);
    return !reader->stopped;
}

static bool read_if_log(void *context, const struct walk_file *file) {
    struct log_line_reader *reader = context;
    uint32_t id = interner_find(reader->paths, bytes_of(file->path));
    if (id == INTERNER_NOT_FOUND)
        return true;
    struct log_member *log = &reader->logs.items[id];
    if (log->replaced > 0) {
        log->replaced--;
        return true;
    }
    if (!log->member || !file->content)
        return true;
    reader->current = TAKE(log->member);
    AUTO(pool) scratch = pool_new();
    struct evidence unused = {0};
    struct sink sink = {.pool = scratch,
                        .file = reader->current->path,
                        .evidence = &unused,
                        .skipped_shapes = ~(unsigned)SHAPE_LOG,
                        .mtime = file->modified,
                        .on_line = take_line,
                        .context = reader};
    const struct format *format = NULL;
    error_free(format_read(file->content, &sink, &format)); /* the first pass has reported it */
    evidence_free(&unused);
    return !reader->stopped;
}

void bundle_each_log_line(const struct bundle *bundle, bundle_line_visitor *visit, void *context) {
    AUTO(interner) paths = interner_new();
    struct log_line_reader reader = {.visit = visit, .context = context, .paths = paths};
    size_t replaced = 0;
    vec_each(member, &bundle->members) {
        if (member > bundle->members.items && strcmp(member[-1].walk_path, member->walk_path) == 0)
            replaced++;
        else
            replaced = 0;
        if (member->target && (member->shapes & SHAPE_LOG))
            *vec_at(&reader.logs, interner_add(paths, bytes_of(member->walk_path))) =
                (struct log_member){member, replaced};
    }
    struct walk_options walk = {
        .visit = read_if_log, .context = &reader, .full_paths = bundle->inputs.count > 1, .split_cluster_dumps = true};
    for (size_t i = 0; i < bundle->inputs.count && reader.logs.count && !reader.stopped; i++)
        bundle_input_walk_again(&bundle->inputs.items[i], &walk);
    vec_free(&reader.logs);
}
