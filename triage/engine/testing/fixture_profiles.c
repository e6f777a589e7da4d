/* A test case's stacks, as the profiles that Go or the collector would have written. */
#include <math.h>

#include "base/limit.h"
#include "base/timestamp.h"
#include "engine/testing/fixture_evidence.h"
#include "model/stack_rewrite.h"

enum { MAX_TYPES = 2 };

/* A key of an entry that has a number, and the sample type that it becomes. */
struct fixture_value_key {
    const char *key, *type, *unit;
    enum value_kind written_in;
};

static const struct fixture_profile_key {
    const char *key;
    enum profile_kind kind;
    bool once; /* there is one profile, at the last snapshot */
    struct fixture_value_key measures[MAX_TYPES];
} profile_keys[] = {
    {"cpu", PROFILE_CPU, false, {{"cores", "cpu", "nanoseconds", TYPE_NUMBER}}},
    {"samples", PROFILE_CPU, true, {{"count", "samples", "count", TYPE_NUMBER}}},
    {"goroutines", PROFILE_GOROUTINE, false, {{"count", "goroutine", "count", TYPE_NUMBER}}},
    {"dump", PROFILE_GOROUTINE, true, {{"count", "goroutine", "count", TYPE_NUMBER}}},
    {"leaked", PROFILE_GOROUTINE_LEAK, false, {{"count", "goroutineleak", "count", TYPE_NUMBER}}},
    {"heap",
     PROFILE_HEAP,
     false,
     {{"allocated", "alloc_space", "bytes", TYPE_BYTES}, {"in_use", "inuse_space", "bytes", TYPE_BYTES}}},
    {"heap_delta", PROFILE_HEAP, true, {{"in_use", "inuse_space", "bytes", TYPE_BYTES}}},
    {"mutex", PROFILE_MUTEX, false, {{"delay", "delay", "nanoseconds", TYPE_SECONDS}}},
    {"block", PROFILE_BLOCK, false, {{"delay", "delay", "nanoseconds", TYPE_SECONDS}}},
    {"threads", PROFILE_THREAD, false, {{"count", "threads", "count", TYPE_NUMBER}}},
    {"offcpu", PROFILE_OFFCPU, false, {{"threads", "off_cpu", "nanoseconds", TYPE_NUMBER}}},
    {"io", PROFILE_IO, false, {{"bytes", "io_bytes", "bytes", TYPE_BYTES}}},
    {"allocations", PROFILE_ALLOCS, false, {{"bytes", "alloc_space", "bytes", TYPE_BYTES}}},
    {"exceptions", PROFILE_EXCEPTION, false, {{"count", "exceptions", "count", TYPE_NUMBER}}},
};

static bool has_type_label(const struct fixture_profile_key *part) {
    return part->kind == PROFILE_ALLOCS || part->kind == PROFILE_EXCEPTION;
}

static frame_id frame_of(struct pool *pool, struct bytes text) {
    ptrdiff_t colon = bytes_find_last(text, ':');
    int64_t line = 0;
    if (colon > 0 && bytes_to_int(bytes_skip(text, (size_t)colon + 1), &line))
        text = bytes_prefix(text, (size_t)colon);
    return pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, text), .line = (uint32_t)line});
}

/* Nested lists let stacks share a prefix through a YAML anchor. */
static struct error *add_frames(struct pool *pool, const struct yaml_node *node, frame_list *frames) {
    if (node->type == YAML_MAP)
        return yaml_expect(node, YAML_SCALAR);
    struct error *err = NULL;
    for (size_t i = 0; !err && i < node->count; i++)
        err = add_frames(pool, node->items[i], frames);
    for (struct bytes lines = bytes_of(node->text); !err && lines.length;) {
        for (struct bytes line = bytes_cut(&lines, '\n'); line.length;) {
            struct bytes name = bytes_trim(bytes_cut(&line, ';'));
            if (name.length)
                vec_push(frames, frame_of(pool, name));
        }
        if (frames->count > limit_value(LIMIT_STACK_DEPTH))
            err = yaml_error(node, "this is past the limit of %zu frames; --max stack-depth=N raises it",
                             limit_value(LIMIT_STACK_DEPTH));
    }
    return err;
}

struct error *fixture_read_stack(struct pool *pool, const struct yaml_node *entry, stack_id *stack) {
    AUTO_FREE frame_list frames = {0};
    const struct yaml_node *node = yaml_get(entry, "stack");
    if (node) {
        struct error *err = add_frames(pool, node, &frames);
        if (err)
            return err;
    }
    if (frames.count == 0)
        return yaml_error(entry, "this needs a \"stack\": its functions, root first");
    AUTO_FREE frame_id *leaf_first = xcalloc(frames.count, sizeof *leaf_first);
    for (size_t i = 0; i < frames.count; i++)
        leaf_first[i] = frames.items[frames.count - 1 - i];
    *stack = pool_add_stack(pool, leaf_first, frames.count);
    return NULL;
}

static struct error *read_labels(struct pool *pool, const struct yaml_node *entry, labels_id *id) {
    static const char *const texts[][2] = {{"state", LABEL_STATE}, {"creator", LABEL_CREATOR}, {"type", LABEL_TYPE}};
    /* A thread's id is also its count of timeslices. That never changes, so the thread never runs. */
    static const char *const numbers[][2] = {
        {"minutes", LABEL_MINUTES}, {"id", "tid"}, {"id", LABEL_TIMESLICES}, {"owner", LABEL_LOCK_OWNER}};
    struct label labels[COUNT_OF(texts) + COUNT_OF(numbers)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (yaml_text(entry, texts[i][0]))
            labels[count++] = (struct label){.key = pool_add_string(pool, bytes_of(texts[i][1])),
                                             .text = pool_add_string(pool, bytes_of(yaml_text(entry, texts[i][0])))};
    struct error *err = NULL;
    for (size_t i = 0; !err && i < COUNT_OF(numbers); i++) {
        size_t number = 0;
        err = fixture_read_count(yaml_get(entry, numbers[i][0]), INT32_MAX, &number);
        if (number)
            labels[count++] =
                (struct label){.key = pool_add_string(pool, bytes_of(numbers[i][1])), .number = (int64_t)number};
    }
    *id = count ? pool_add_labels(pool, labels, count) : 0;
    return err;
}

static struct error *read_value(const struct rule_fixture *fixture, const struct profile *profile,
                                const struct yaml_node *node, const struct fixture_value_key *measure, size_t snapshot,
                                int64_t *value) {
    double number = 0;
    struct error *err = fixture_read_amount(fixture, node, snapshot, measure->written_in, &number);
    if (err)
        return err;
    /* A time over a window is written as an average number of cores or threads. */
    if (profile->duration && strcmp(measure->unit, "nanoseconds") == 0)
        number *= (double)profile->duration;
    else if (measure->written_in == TYPE_SECONDS)
        number *= SECOND;
    if (number < 0 || number > (double)(INT64_MAX / 2))
        return yaml_error(node, "this is negative, or too large for a profile");
    *value = isnan(number) ? 0 : llround(number);
    return NULL;
}

static struct error *check_entry_keys(const struct fixture_profile_key *part, const struct profile *profile,
                                      const struct yaml_node *entry) {
    const char *value_key = part->measures[0].key;
    if (part->kind == PROFILE_THREAD)
        return yaml_check_keys(entry, (const char *const[]){"stack", value_key, "id", "owner", NULL});
    if (profile->dump)
        return yaml_check_keys(entry, (const char *const[]){"stack", value_key, "minutes", "creator", "state", NULL});
    if (has_type_label(part))
        return yaml_check_keys(entry, (const char *const[]){"stack", value_key, "type", NULL});
    return yaml_check_keys(entry, (const char *const[]){"stack", value_key, part->measures[1].key, NULL});
}

static struct error *add_sample(const struct rule_fixture *fixture, const struct fixture_profile_key *part,
                                const struct yaml_node *entry, size_t snapshot, struct profile *profile) {
    struct sample sample = {0};
    int64_t values[MAX_TYPES] = {0};
    struct error *err = check_entry_keys(part, profile, entry);
    if (!err)
        err = fixture_read_stack(fixture->pool, entry, &sample.stack);
    if (!err)
        err = read_labels(fixture->pool, entry, &sample.labels);
    if (err)
        return err;
    bool given = false;
    for (size_t i = 0; !err && i < profile->types.count; i++) {
        const struct yaml_node *node = yaml_get(entry, part->measures[i].key);
        if (!node)
            continue;
        given = true;
        err = read_value(fixture, profile, node, &part->measures[i], snapshot, &values[i]);
    }
    if (!given)
        return yaml_error(entry, "this needs the key \"%s\"", part->measures[profile->types.count - 1].key);
    /* A heap profile that repeats the last counts as stale, and a live process always allocates a little. */
    if (part->kind == PROFILE_HEAP && !part->once && !yaml_get(entry, "allocated"))
        values[0] += (int64_t)snapshot;
    if (values[0] || values[1])
        profile_add_sample(profile, sample.stack, sample.labels, values);
    return err;
}

static struct profile *add_profile(const struct rule_fixture *fixture, const struct fixture_profile_key *part,
                                   size_t snapshot) {
    struct profile *profile = profile_new(fixture->pool);
    vec_push(&fixture->evidence->profiles, profile);
    for (size_t i = 0; i < MAX_TYPES && part->measures[i].key; i++)
        profile_add_type(profile, part->measures[i].type, part->measures[i].unit);
    profile->file = part->key;
    profile->time = fixture_time(fixture, snapshot);
    bool window =
        part->kind == PROFILE_CPU || part->kind == PROFILE_OFFCPU || part->kind == PROFILE_IO || has_type_label(part);
    bool delta = part->kind == PROFILE_HEAP && part->once;
    if ((window && !part->once) || delta)
        profile->duration = fixture->interval;
    profile->dump = part->kind == PROFILE_GOROUTINE && part->once;
    profile_set_kind(profile, part->kind);
    return profile;
}

static struct error *add_profiles(const struct rule_fixture *fixture, const struct fixture_profile_key *part,
                                  const struct yaml_node *entries) {
    size_t first = part->once ? fixture->snapshots - 1 : 0;
    for (size_t snapshot = first; snapshot < fixture->snapshots; snapshot++) {
        struct profile *profile = add_profile(fixture, part, snapshot);
        for (size_t i = 0; i < yaml_count(entries); i++) {
            struct error *err = add_sample(fixture, part, yaml_item(entries, i), snapshot, profile);
            if (err)
                return err;
        }
    }
    return NULL;
}

struct error *fixture_add_profiles(const struct rule_fixture *fixture, const struct yaml_node *test) {
    struct error *err = NULL;
    for (size_t i = 0; !err && i < COUNT_OF(profile_keys); i++) {
        const struct yaml_node *entries = yaml_get(test, profile_keys[i].key);
        if (entries)
            err = add_profiles(fixture, &profile_keys[i], entries);
    }
    return err;
}
