#include "formats/java/java_dump.h"

#include <math.h>

#include "base/interner.h"
#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "formats/java/java_line.h"

enum java_dump_state {
    STATE_OUTSIDE,
    STATE_FRAMES,        /* after a thread's header */
    STATE_AFTER_FRAMES,  /* where a list of the locks that it owns may follow */
    STATE_SYNCHRONIZERS, /* in that list */
    STATE_DEADLOCKS,     /* in the JVM's own report, which repeats some stacks */
};

struct java_thread {
    struct dump_thread entry;
    string_id name, state, owner_name;
    double cpu_ms;
    uint64_t awaited_lock;
    bool truncated;
};

struct java_dump {
    struct sink *sink;
    enum java_dump_state state;
    struct profile *profile; /* of the current dump; NULL between dumps */
    struct interner *ids;
    VEC(struct java_thread) threads;
    VEC(frame_id) frames;  /* of the last thread */
    string_id waiter_name; /* in the deadlock report, the thread that the next lines describe */
    size_t dump_count;
};

static void *java_dump_open(struct sink *sink) {
    struct java_dump *dump = xcalloc(1, sizeof *dump);
    dump->sink = sink;
    return dump;
}

static void end_frames(struct java_dump *dump) {
    if (dump->state != STATE_FRAMES)
        return;
    vec_last(&dump->threads)->entry.sample.stack =
        pool_add_stack(dump->sink->pool, dump->frames.items, dump->frames.count);
    dump->state = STATE_AFTER_FRAMES;
}

/* Returns a number that stays the same while the thread does not run: its CPU time, or else a hash of where it is
 * parked. Returns 0 if neither is known. */
static int64_t progress_marker(const struct pool *pool, const struct java_thread *thread) {
    if (thread->cpu_ms >= 0 && thread->cpu_ms < (double)INT32_MAX * 1000)
        return 1 + llround(thread->cpu_ms * 1000);
    if (!thread->state || strcmp(pool_string(pool, thread->state), "RUNNABLE") == 0)
        return 0;
    return (int64_t)((thread->awaited_lock ^ (uint64_t)thread->entry.sample.stack << 40) >> 1 | 1);
}

static labels_id make_labels(struct pool *pool, const struct java_thread *thread, int64_t owner) {
    const struct {
        const char *key;
        string_id text;
        int64_t number;
    } all[] = {
        {"thread", thread->name, 0},
        {"tid", 0, thread->entry.id},
        {LABEL_STATE, thread->state, 0},
        {LABEL_LOCK_OWNER, 0, owner},
        {LABEL_TRUNCATED, 0, thread->truncated},
        {LABEL_TIMESLICES, 0, progress_marker(pool, thread)},
    };
    struct label labels[COUNT_OF(all)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].text || all[i].number)
            labels[count++] = (struct label){
                .key = pool_add_string(pool, bytes_of(all[i].key)), .text = all[i].text, .number = all[i].number};
    return pool_add_labels(pool, labels, count);
}

/* The JVM's own threads have no frames, and are left out. */
static void add_threads(struct java_dump *dump) {
    AUTO(interner) names = interner_new();
    AUTO_VEC(int64_t) ids = {0};
    vec_each(thread, &dump->threads)
        *vec_at(&ids, interner_add(names, KEY_OF(thread->name))) = thread->entry.id;
    vec_each(thread, &dump->threads) {
        if (!thread->entry.sample.stack)
            continue;
        uint32_t owner = interner_find(names, KEY_OF(thread->owner_name));
        int64_t owner_id = thread->owner_name && owner < ids.count ? ids.items[owner] : 0;
        struct dump_thread entry = thread->entry;
        entry.sample.labels = make_labels(dump->sink->pool, thread, owner_id);
        profile_add_sample(dump->profile, entry.sample.stack, entry.sample.labels, &(int64_t){1});
        vec_push(&dump->profile->threads, entry);
    }
}

static void end_dump(struct java_dump *dump) {
    end_frames(dump);
    dump->state = STATE_OUTSIDE;
    if (!dump->profile)
        return;
    add_threads(dump);
    dump->threads.count = 0;
    interner_free(TAKE(dump->ids));
    AUTO(profile) profile = TAKE(dump->profile);
    if (!profile->samples.count)
        return;
    dump->dump_count++;
    if (dump->dump_count <= limit_value(LIMIT_DUMPS))
        sink_add_profile(dump->sink, TAKE(profile));
}

static void begin_thread(struct java_dump *dump, const struct java_header *header, int64_t time) {
    end_frames(dump);
    if (dump->profile && interner_find(dump->ids, KEY_OF(header->id)) != INTERNER_NOT_FOUND)
        end_dump(dump);
    struct pool *pool = dump->sink->pool;
    if (!dump->profile) {
        dump->profile = profile_new(pool);
        dump->profile->time = time;
        profile_add_type(dump->profile, "threads", "count");
        profile_set_kind(dump->profile, PROFILE_THREAD);
        dump->ids = interner_new();
    }
    interner_add(dump->ids, KEY_OF(header->id));
    vec_push(
        &dump->threads,
        (struct java_thread){.entry = {.id = header->id, .count = 1, .first_ref = (uint32_t)dump->profile->refs.count},
                             .name = pool_add_string(pool, header->name),
                             .state = pool_add_string(pool, header->state),
                             .cpu_ms = header->cpu_ms});
    dump->frames.count = 0;
    dump->state = STATE_FRAMES;
}

/* `call` is "java.util.Arrays.copyOf(java.base@17/Arrays.java:35)". */
static void add_frame(struct java_dump *dump, struct bytes call) {
    if (!limit_has_room(LIMIT_STACK_DEPTH, dump->frames.count + 1)) {
        vec_last(&dump->threads)->truncated = true;
        return;
    }
    struct pool *pool = dump->sink->pool;
    struct frame frame = {.function = pool_add_function(pool, java_line_function(bytes_cut(&call, '(')))};
    struct bytes location = bytes_base_name(bytes_cut(&call, ')'));
    if (bytes_contains(location, ":"))
        profile_text_parse_location(pool, location, &frame);
    vec_push(&dump->frames, pool_add_frame(pool, frame));
}

/* A thread in Object.wait has released that monitor, although an outer frame still lists it as locked. */
static void add_lock(struct java_dump *dump, struct object_ref ref) {
    struct java_thread *thread = vec_last(&dump->threads);
    if (ref.address == thread->awaited_lock)
        return;
    if (ref.use == OBJECT_AWAITED)
        thread->awaited_lock = ref.address;
    bool in_frame = dump->state == STATE_FRAMES && dump->frames.count;
    ref.depth = in_frame ? (uint32_t)dump->frames.count - 1 : UINT32_MAX;
    vec_push(&dump->profile->refs, ref);
    thread->entry.ref_count++;
}

static bool is_frame(struct bytes text) {
    return bytes_starts_with(text, "at ") && bytes_contains(text, "(");
}

static bool read_thread_line(struct java_dump *dump, struct bytes text) {
    struct object_ref ref = {0};
    if (bytes_starts_with(text, "Locked ownable synchronizers") || bytes_starts_with(text, "Number of locked synchr")) {
        end_frames(dump);
        dump->state = STATE_SYNCHRONIZERS;
    } else if (dump->state != STATE_AFTER_FRAMES && bytes_starts_with(text, "- ")) {
        if (java_line_lock(text, &ref))
            add_lock(dump, ref);
    } else if (dump->state != STATE_FRAMES) {
        return text.length == 0;
    } else if (is_frame(text)) {
        add_frame(dump, bytes_skip(text, strlen("at ")));
    } else if (bytes_consume(&text, "java.lang.Thread.State: ")) {
        vec_last(&dump->threads)->state = pool_add_string(dump->sink->pool, text);
    } else if (bytes_is(text, "...")) {
        vec_last(&dump->threads)->truncated = true;
    } else {
        /* Unrelated lines may appear inside a stack. But frames after the first line of an exception belong to that. */
        if (bytes_contains(text, "Exception") || bytes_contains(text, "Error"))
            end_frames(dump);
        return text.length == 0;
    }
    return true;
}

/* Without `jstack -l`, only this report says who holds a java.util.concurrent lock. */
static bool read_deadlock_line(struct java_dump *dump, struct bytes text) {
    struct bytes name = java_line_quoted(text);
    if (bytes_starts_with(text, "Found ") && bytes_contains(text, " deadlock") && !bytes_contains(text, "Java-level")) {
        end_dump(dump);
    } else if (name.data && bytes_ends_with(text, "\":")) {
        dump->waiter_name = pool_add_string(dump->sink->pool, name);
    } else if (name.data && bytes_contains(text, "which is held by \"")) {
        string_id owner = pool_add_string(dump->sink->pool, name);
        vec_each(thread, &dump->threads)
            if (thread->name == dump->waiter_name && thread->awaited_lock)
                thread->owner_name = owner;
    } else {
        return is_frame(text) || bytes_starts_with(text, "- ") || bytes_starts_with(text, "waiting ") ||
               bytes_starts_with(text, "====") || bytes_starts_with(text, "Java stack information");
    }
    return true;
}

static bool java_dump_parse_line(void *state, const struct text_line *line) {
    struct java_dump *dump = state;
    struct java_header header;
    if (java_line_header(line->text, &header)) {
        begin_thread(dump, &header, line->time);
        return true;
    }
    if (bytes_starts_with(line->text, "Full thread dump ")) {
        end_dump(dump);
        return true;
    }
    if (dump->state == STATE_OUTSIDE)
        return false;
    if (bytes_starts_with(line->text, "Found one Java-level deadlock")) {
        end_frames(dump);
        dump->state = STATE_DEADLOCKS;
        return true;
    }
    if (dump->state == STATE_DEADLOCKS)
        return read_deadlock_line(dump, line->text);
    return read_thread_line(dump, line->text);
}

static struct error *java_dump_close(void *state) {
    AUTO_FREE struct java_dump *dump = state;
    end_dump(dump);
    vec_free(&dump->threads);
    vec_free(&dump->frames);
    if (dump->dump_count <= limit_value(LIMIT_DUMPS))
        return NULL;
    return limit_error(LIMIT_DUMPS, "it holds %zu thread dumps, and only the first ones were used", dump->dump_count);
}

static bool java_dump_is_idle(const void *state) {
    const struct java_dump *dump = state;
    return dump->state == STATE_OUTSIDE;
}

/* Parts of a thread's header. */
static const char *const keywords[] = {" nid=", "prio=", "\" Id=", "ad t@", NULL};

const struct line_parser java_dump_parser = {
    .open = java_dump_open,
    .parse_line = java_dump_parse_line,
    .close = java_dump_close,
    .keywords = keywords,
    .is_idle = java_dump_is_idle,
};
