#include "formats/goroutine/goroutine_profiles.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "formats/goroutine/goroutine_arguments.h"

struct dump_stack_count {
    uint32_t count;
    uint32_t last_listed; /* the index in the profile's `threads` of the last goroutine listed with this stack */
};

/* The dump that is being read. */
struct dump_counts {
    struct profile *profile;
    struct interner *samples;   /* a sample's id is its index in the profile */
    struct interner *stackless; /* the ids of goroutines that were running on another thread, and so have no stack */
    VEC(size_t) stackless_samples;
    VEC(struct dump_stack_count) stack_counts; /* by stack id */
    int64_t first_id;
    bool has_main;
    bool last_was_running;
    size_t last_sample;
};

struct goroutine_profiles {
    struct sink *sink;
    /* Three caches, from text to ids in the pool. */
    struct interner *call_hashes, *frame_texts, *label_texts;
    VEC(stack_id) stacks;
    VEC(frame_id) frames; /* 0 for a frame that is dropped */
    VEC(labels_id) labels;

    VEC(frame_id) scratch;
    struct buffer key;
    struct dump_counts dump;
    size_t dump_count;
    struct profile *latest; /* of the dumps over the limit, only this one is kept */
};

struct goroutine_profiles *goroutine_profiles_new(struct sink *sink) {
    struct goroutine_profiles *profiles = xmalloc(sizeof *profiles);
    *profiles = (struct goroutine_profiles){
        .sink = sink, .call_hashes = interner_new(), .frame_texts = interner_new(), .label_texts = interner_new()};
    return profiles;
}

static void dump_counts_clear(struct dump_counts *dump) {
    profile_free(dump->profile);
    interner_free(dump->samples);
    interner_free(dump->stackless);
    vec_free(&dump->stackless_samples);
    vec_free(&dump->stack_counts);
    *dump = (struct dump_counts){0};
}

void goroutine_profiles_free(struct goroutine_profiles *profiles) {
    dump_counts_clear(&profiles->dump);
    profile_free(profiles->latest);
    interner_free(profiles->call_hashes);
    interner_free(profiles->frame_texts);
    vec_free(&profiles->frames);
    vec_free(&profiles->scratch);
    interner_free(profiles->label_texts);
    vec_free(&profiles->stacks);
    vec_free(&profiles->labels);
    buffer_free(&profiles->key);
    free(profiles);
}

/* To match Go's binary profiles, `panic` becomes runtime.gopanic, and runtime.goexit is dropped (0). */
static frame_id parse_frame(struct pool *pool, struct bytes name, struct bytes location) {
    if (bytes_is(name, "runtime.goexit"))
        return 0;
    if (bytes_is(name, "panic"))
        name = bytes_of("runtime.gopanic");
    struct frame frame = {.function = pool_add_function(pool, name)};
    profile_text_parse_location(pool, location, &frame);
    return pool_add_frame(pool, frame);
}

static stack_id parse_calls(struct goroutine_profiles *profiles, struct bytes calls) {
    profiles->scratch.count = 0;
    while (calls.length) {
        struct bytes name = bytes_cut(&calls, '\n');
        struct bytes location = bytes_cut(&calls, '\n');
        size_t length = (size_t)(location.data + location.length - name.data);
        uint32_t id = interner_add(profiles->frame_texts, (struct bytes){name.data, length});
        if (id == profiles->frames.count)
            vec_push(&profiles->frames, parse_frame(profiles->sink->pool, name, location));
        if (*vec_at(&profiles->frames, id))
            vec_push(&profiles->scratch, profiles->frames.items[id]);
    }
    return pool_add_stack(profiles->sink->pool, profiles->scratch.items, profiles->scratch.count);
}

/* The text is JSON, unless a value needs one of Go's own escapes. In that case it is kept whole, as one label. */
void goroutine_profiles_parse_labels(struct pool *pool, struct bytes text, label_list *labels) {
    AUTO(cJSON) pairs = cJSON_ParseWithLength(text.data, text.length);
    if (!cJSON_IsObject(pairs)) {
        vec_push(labels, label_with_text(pool, "labels", text));
        return;
    }
    for (const cJSON *pair = pairs->child; pair; pair = pair->next)
        if (cJSON_IsString(pair))
            vec_push(labels, label_with_text(pool, pair->string, bytes_of(pair->valuestring)));
}

static labels_id parse_labels(struct pool *pool, const struct parsed_goroutine *goroutine) {
    AUTO_FREE label_list labels = {0};
    struct bytes status = goroutine->status;
    ptrdiff_t labels_start = bytes_find(status, " labels:{");
    if (labels_start >= 0) {
        goroutine_profiles_parse_labels(pool, bytes_skip(status, (size_t)labels_start + strlen(" labels:")), &labels);
        status.length = (size_t)labels_start;
    }
    struct bytes state = bytes_cut(&status, ',');
    if (bytes_ends_with(state, " (scan)")) /* the garbage collector happened to be scanning its stack */
        state.length -= strlen(" (scan)");
    vec_push(&labels, label_with_text(pool, LABEL_STATE, state));
    int64_t minutes = 0;
    if (bytes_to_int(bytes_word(&status), &minutes) && bytes_starts_with(status, " minute"))
        vec_push(&labels, label_with_number(pool, LABEL_MINUTES, minutes));
    if (goroutine->creator.length)
        vec_push(&labels, label_with_text(pool, LABEL_CREATOR, goroutine->creator));
    if (goroutine->truncated)
        vec_push(&labels, label_with_number(pool, LABEL_TRUNCATED, 1));
    return pool_add_labels(pool, labels.items, labels.count);
}

stack_id goroutine_profiles_stack(struct goroutine_profiles *profiles, struct bytes calls) {
    uint32_t id = interner_add_hash(profiles->call_hashes, calls);
    if (id == profiles->stacks.count)
        vec_push(&profiles->stacks, parse_calls(profiles, calls));
    return profiles->stacks.items[id];
}

static struct sample make_sample(struct goroutine_profiles *profiles, const struct parsed_goroutine *goroutine) {
    stack_id stack = goroutine_profiles_stack(profiles, goroutine->calls);
    buffer_set_length(&profiles->key, 0);
    buffer_add(&profiles->key, goroutine->status);
    buffer_add_text(&profiles->key, goroutine->truncated ? "\n1" : "\n0");
    buffer_add(&profiles->key, goroutine->creator);
    uint32_t labels = interner_add(profiles->label_texts, buffer_bytes(&profiles->key));
    if (labels == profiles->labels.count)
        vec_push(&profiles->labels, parse_labels(profiles->sink->pool, goroutine));
    return (struct sample){stack, profiles->labels.items[labels]};
}

static void count_goroutine(struct goroutine_profiles *profiles, struct sample sample,
                            const struct parsed_goroutine *goroutine) {
    struct dump_counts *dump = &profiles->dump;
    if (!dump->profile) {
        *dump = (struct dump_counts){.profile = profile_new(profiles->sink->pool),
                                     .samples = interner_new(),
                                     .stackless = interner_new(),
                                     .first_id = goroutine->id};
        dump->profile->time = goroutine->time;
        profile_add_type(dump->profile, "goroutine", "count");
    }
    dump->last_sample = interner_add(dump->samples, KEY_OF(sample));
    if (dump->last_sample == dump->profile->samples.count)
        profile_add_sample(dump->profile, sample.stack, sample.labels, &(int64_t){0});
    ++*profile_values(dump->profile, dump->last_sample);
}

/* Whether the `number`th goroutine with some stack is listed individually. The first ones all are, then every second,
 * every fourth and so on. Once the list is long, even the first ones of a stack are sampled. */
static bool is_listed(uint32_t number, size_t list_length) {
    enum { LISTED_PER_DOUBLING = 256, LONG_LIST = 20000, STEP_IN_LONG_LIST = 64 };
    uint32_t step = list_length < LONG_LIST ? 1 : STEP_IN_LONG_LIST;
    while ((number - 1) / step >= 2 * LISTED_PER_DOUBLING)
        step *= 2;
    return number == 1 || number % step == 0;
}

/* A goroutine that is not listed is counted under the last listed one with the same stack. */
static void list_goroutine(struct goroutine_profiles *profiles, struct sample sample,
                           const struct parsed_goroutine *goroutine) {
    struct profile *profile = profiles->dump.profile;
    if (!sample.stack)
        return;
    struct dump_stack_count *seen = vec_at(&profiles->dump.stack_counts, sample.stack);
    seen->count++;
    if (!is_listed(seen->count, profile->threads.count)) {
        profile->threads.items[seen->last_listed].count++;
        return;
    }
    seen->last_listed = (uint32_t)profile->threads.count;
    struct dump_thread thread = {.id = goroutine->id,
                                 .parent = goroutine->parent,
                                 .sample = sample,
                                 .count = 1,
                                 .first_ref = (uint32_t)profile->refs.count};
    goroutine_arguments_add(profile, goroutine->arguments, pool_stack(profile->pool, sample.stack).depth);
    thread.ref_count = (uint32_t)profile->refs.count - thread.first_ref;
    vec_push(&profile->threads, thread);
}

/* Ends the current dump if `next` belongs to another. Dumps may follow each other with nothing in between. They can be
 * told apart without storing every id, because each starts with the goroutine that requested it, and has only one
 * main goroutine. */
static void end_dump_before(struct goroutine_profiles *profiles, const struct parsed_goroutine *next, bool running) {
    struct dump_counts *dump = &profiles->dump;
    if (!dump->profile)
        return;
    bool is_requester = running && (bytes_starts_with(next->calls, "runtime/pprof.writeGoroutineStacks\n") ||
                                    bytes_starts_with(next->calls, "runtime/debug.Stack\n"));
    bool is_repeat = next->id == dump->first_id || (next->id == 1 && dump->has_main);
    if (!is_requester && !is_repeat)
        return;
    if (running || !dump->last_was_running) {
        goroutine_profiles_end_dump(profiles);
        return;
    }
    /* The previous goroutine requested the new dump, so move it there. */
    struct sample previous = dump->profile->samples.items[dump->last_sample];
    *profile_values(dump->profile, dump->last_sample) -= 1;
    goroutine_profiles_end_dump(profiles);
    count_goroutine(profiles, previous, &(struct parsed_goroutine){.time = next->time});
}

/* If the dump counted this goroutine without a stack, takes that back and returns true. */
static bool remove_stackless(struct dump_counts *dump, int64_t id) {
    uint32_t index = interner_find(dump->stackless, KEY_OF(id));
    if (index == INTERNER_NOT_FOUND)
        return false;
    int64_t *count = profile_values(dump->profile, dump->stackless_samples.items[index]);
    if (*count == 0)
        return false;
    *count -= 1;
    return true;
}

void goroutine_profiles_add(struct goroutine_profiles *profiles, const struct parsed_goroutine *goroutine) {
    struct dump_counts *dump = &profiles->dump;
    bool running = bytes_starts_with(goroutine->status, "running");
    if (!goroutine->in_thread_section || !dump->profile)
        end_dump_before(profiles, goroutine, running);
    else if (!remove_stackless(dump, goroutine->id))
        return; /* the dump already has its stack */
    struct sample sample = make_sample(profiles, goroutine);
    count_goroutine(profiles, sample, goroutine);
    list_goroutine(profiles, sample, goroutine);
    if (goroutine->id == 1)
        dump->has_main = true;
    dump->last_was_running = running && goroutine->calls.length && goroutine->id != 1;
    if (running && !goroutine->calls.length) {
        uint32_t index = interner_add(dump->stackless, KEY_OF(goroutine->id));
        *vec_at(&dump->stackless_samples, index) = dump->last_sample;
    }
}

void goroutine_profiles_end_dump(struct goroutine_profiles *profiles) {
    AUTO(profile) profile = TAKE(profiles->dump.profile);
    dump_counts_clear(&profiles->dump);
    if (profile)
        profile_compact(profile);
    if (!profile || !profile->samples.count)
        return;
    profile->kind = PROFILE_GOROUTINE;
    profile->span = PROFILE_SNAPSHOT;
    profile->dump = true;
    profile->period_type = profile->types.items[0];
    profile->period = 1;
    profiles->dump_count++;
    if (profiles->dump_count < limit_value(LIMIT_DUMPS)) {
        sink_add_profile(profiles->sink, TAKE(profile));
    } else {
        profile_free(profiles->latest);
        profiles->latest = TAKE(profile);
    }
}

struct error *goroutine_profiles_finish(struct goroutine_profiles *profiles) {
    goroutine_profiles_end_dump(profiles);
    if (profiles->latest)
        sink_add_profile(profiles->sink, TAKE(profiles->latest));
    if (profiles->dump_count <= limit_value(LIMIT_DUMPS))
        return NULL;
    return limit_error(LIMIT_DUMPS, "it holds %zu goroutine dumps, and only the first ones and the last were used",
                       profiles->dump_count);
}
