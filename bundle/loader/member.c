#include "loader/member.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/units.h"
#include "formats/format_table.h"
#include "formats/record/json_record.h"
#include "layouts/layout.h"

static bool is_named_like_a_profile(const char *path) {
    static const char *const suffixes[] = {".prof", ".pprof", ".pb", ".pb.gz", ".prof.gz", ".trace", "trace.out"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (bytes_ends_with(bytes_of(path), suffixes[i]))
            return true;
    struct bytes name = bytes_base_name(bytes_of(path));
    return bytes_starts_with(name, "goroutine") && bytes_ends_with(name, ".txt");
}

static unsigned shapes_in(const struct evidence *evidence) {
    unsigned shapes = 0;
    if (evidence->profiles.count)
        shapes |= SHAPE_PROFILES;
    if (evidence->series.all.count)
        shapes |= SHAPE_SERIES;
    if (log_line_count(&evidence->log) || evidence->events.count)
        shapes |= SHAPE_LOG;
    if (evidence->records.count)
        shapes |= SHAPE_RECORDS;
    return shapes;
}

/* The shapes that a file of this format is assumed to hold, among those that were skipped. */
static unsigned assumed_shapes(const struct format *format, unsigned skipped) {
    /* A log can also hold a goroutine dump, but few do. */
    if (format_shapes(format) & SHAPE_LOG)
        return skipped & SHAPE_LOG;
    return skipped & format_shapes(format);
}

static void add_count(struct buffer *text, uint64_t count, const char *singular, const char *plural) {
    buffer_add_separator(text, ", ");
    buffer_printf(text, "%s %s", units_number((double)count).text, count == 1 ? singular : plural);
}

static const char *describe(struct arena *arena, const struct evidence *evidence) {
    AUTO_BUFFER text = {0};
    if (evidence->profiles.count == 1) {
        const struct profile *profile = evidence->profiles.items[0];
        buffer_printf(&text, "%s %s", profile_kind_name(profile->kind), profile->dump ? "dump" : "profile");
        add_count(&text, profile->samples.count, "sample", "samples");
    } else if (evidence->profiles.count) {
        add_count(&text, evidence->profiles.count, "profile", "profiles");
    }
    if (evidence->series.all.count) {
        size_t points = 0;
        vec_each(series, &evidence->series.all)
            points += series->points.count;
        add_count(&text, evidence->series.all.count, "series", "series");
        add_count(&text, points, "value", "values");
    }
    if (log_line_count(&evidence->log))
        add_count(&text, log_line_count(&evidence->log), "line", "lines");
    if (evidence->events.count)
        add_count(&text, evidence->events.count, "event", "events");
    if (evidence->records.count)
        add_count(&text, evidence->records.count, "record", "records");
    return arena_copy(arena, buffer_bytes(&text));
}

void member_describe(struct member *member, struct pool *pool) {
    member->content = describe(pool_arena(pool), &member->evidence);
}

/* Only the file name distinguishes an empty mutex profile from an empty block profile. */
static void detect_mutex_by_name(struct member *member) {
    vec_each(profile, &member->evidence.profiles)
        if ((*profile)->kind == PROFILE_BLOCK && (*profile)->samples.count == 0 &&
            bytes_contains(bytes_base_name(bytes_of(member->path)), "mutex"))
            profile_set_kind(*profile, PROFILE_MUTEX);
}

static void read_content(struct member *member, struct stream *content, struct sink *sink) {
    struct arena *arena = pool_arena(sink->pool);
    AUTO(error) err = format_read(content, sink, &member->format);
    member->shapes = shapes_in(&member->evidence);
    if (member->format)
        member->shapes |= assumed_shapes(member->format, sink->skipped_shapes);
    detect_mutex_by_name(member);

    /* A script that saves an HTTP response may have saved an error message, as text or JSON, in place of a profile. */
    bool may_be_error_message = !member->format || member->format == &json_record_format;
    member->note = sink->note;
    if (err) {
        member->note = arena_copy(arena, bytes_of(error_message(err)));
        member->damaged = true;
    } else if (sink->note && may_be_error_message && is_named_like_a_profile(member->path)) {
        member->note = arena_printf(arena, "it is not a profile: %s", sink->note);
        member->damaged = true;
    }
}

/* For a size that is not known in advance, as in a streamed zip. A pipe is not read further, because it may not end. */
static uint64_t measure_size(const struct walk_file *file) {
    if (!file->loose)
        stream_drain(file->stored);
    return stream_offset(file->stored) + stream_peek(file->stored, 0).length;
}

struct member member_new(struct pool *pool, const struct walk_file *file) {
    return (struct member){
        .path = arena_copy(pool_arena(pool), bytes_of(file->path)),
        .walk_path = arena_copy(pool_arena(pool), bytes_of(file->path)),
        .size = file->size,
        .modified = file->modified,
        .loose = file->loose,
        .content = "",
        .note = file->content ? layout_skip_reason(file->path) : file->skip_reason,
    };
}

/* A log is searched for stack dumps even if its lines are not needed. That is unnecessary if the dumps are not needed
 * either, except among loose files and pods, where they decide what the targets are. */
static bool is_unneeded_log(const struct member *member, struct stream *content, struct load_options options) {
    profile_kinds dump_kinds = PROFILE_KIND_BIT(PROFILE_GOROUTINE) | PROFILE_KIND_BIT(PROFILE_THREAD);
    if (!(options.skip & SHAPE_LOG) || (options.skip_kinds & dump_kinds) != dump_kinds)
        return false;
    if (member->loose || !bytes_ends_with(bytes_of(member->path), ".log") || !layout_is_in_named_bundle(member->path))
        return false;
    const struct format *format = format_detect(format_peek_head(content));
    return format && (format_shapes(format) & SHAPE_LOG);
}

void member_decode(struct member *member, struct pool *pool, struct stream *content, struct load_options options) {
    struct sink sink = {.pool = pool,
                        .file = member->path,
                        .evidence = &member->evidence,
                        .skipped_shapes = options.skip,
                        .totals_only = options.totals_only && member->loose,
                        .symbolizer = options.symbolizer,
                        .mtime = member->modified};
    /* A file that the user named is read in full, so that any damage in it is reported. */
    if (!member->loose)
        sink.skipped_kinds = options.skip_kinds;
    if (is_unneeded_log(member, content, options))
        sink.skipped_shapes |= SHAPE_PROFILES;
    read_content(member, content, &sink);
    series_set_drop_index(&member->evidence.series);
}

void member_finish_reading(struct member *member, struct pool *pool, const struct walk_file *file,
                           struct load_options options) {
    uint8_t digest[WALK_DIGEST_BYTES];
    bool skipped = member->format && !(format_shapes(member->format) & ~options.skip);
    if (!skipped && walk_digest(file, digest))
        member->sha256 = (const uint8_t *)arena_copy(pool_arena(pool), KEY_OF(digest));
    if (!member->size && file->stored)
        member->size = measure_size(file);
}
