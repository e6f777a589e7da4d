#include "formats/goroutine/goroutine_profiles.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "formats/goroutine/goroutine_arguments.h"

/* The dump that is being read. */
struct dump_stack_count {
    uint32_t count;
    uint32_t last_listed; /* its position among the profile's threads */
};

struct dump_counts {
    struct profile *profile;
    struct interner *samples;   /* a sample's id is its position in the profile */
    struct interner *stackless; /* the ids of goroutines that were running elsewhere */
    VEC(size_t) stackless_samples;
    VEC(struct dump_stack_count) stack_counts; /* the goroutines so far, by stack */
    int64_t first_id;
    bool has_main;
    bool last_was_running;
    size_t last_sample;
};

struct goroutine_profiles {
    struct sink *sink;
    struct interner *call_hashes, *frame_texts, *label_texts;
    VEC(frame_id) frames; /* 0 for one that is left out */
    VEC(frame_id) scratch;
    VEC(stack_id) stacks;
    VEC(labels_id) labels;
    struct buffer key;
    struct dump_counts dump;
    size_t dump_count;
    struct profile *latest; /* past the limit, where it is the only one that is kept */
};

struct goroutine_profiles *goroutine_profiles_new(struct sink *sink) {
    struct goroutine_profiles *fold = xmalloc(sizeof *fold);
    *fold = (struct goroutine_profiles){
        .sink = sink, .call_hashes = interner_new(), .frame_texts = interner_new(), .label_texts = interner_new()};
    return fold;
}

static void dump_counts_clear(struct dump_counts *tally) {
    profile_free(tally->profile);
    interner_free(tally->samples);
    interner_free(tally->stackless);
    vec_free(&tally->stackless_samples);
    vec_free(&tally->stack_counts);
    *tally = (struct dump_counts){0};
}

void goroutine_profiles_free(struct goroutine_profiles *fold) {
    dump_counts_clear(&fold->dump);
    profile_free(fold->latest);
    interner_free(fold->call_hashes);
    interner_free(fold->frame_texts);
    vec_free(&fold->frames);
    vec_free(&fold->scratch);
    interner_free(fold->label_texts);
    vec_free(&fold->stacks);
    vec_free(&fold->labels);
    buffer_free(&fold->key);
    free(fold);
}

/* Binary profiles give runtime.gopanic its real name, and leave out runtime.goexit. */
static frame_id parse_frame(struct pool *pool, struct bytes name, struct bytes place) {
    if (bytes_is(name, "runtime.goexit"))
        return 0;
    struct frame frame = {
        .function = pool_add_function(pool, bytes_is(name, "panic") ? bytes_of("runtime.gopanic") : name),
    };
    profile_text_parse_location(pool, place, &frame);
    return pool_add_frame(pool, frame);
}

static stack_id parse_calls(struct goroutine_profiles *fold, struct bytes calls) {
    fold->scratch.count = 0;
    while (calls.length) {
        struct bytes name = bytes_cut(&calls, '\n');
        struct bytes place = bytes_cut(&calls, '\n');
        size_t length = (size_t)(place.data + place.length - name.data);
        uint32_t id = interner_add(fold->frame_texts, (struct bytes){name.data, length});
        if (id == fold->frames.count)
            vec_push(&fold->frames, parse_frame(fold->sink->pool, name, place));
        if (*vec_at(&fold->frames, id))
            vec_push(&fold->scratch, fold->frames.items[id]);
    }
    return pool_add_stack(fold->sink->pool, fold->scratch.items, fold->scratch.count);
}

static void add_text_label(struct pool *pool, label_list *labels, const char *key, struct bytes text) {
    vec_push(labels, (struct label){.key = pool_add_string(pool, bytes_of(key)), .text = pool_add_string(pool, text)});
}

static void add_number_label(struct pool *pool, label_list *labels, const char *key, int64_t number) {
    vec_push(labels, (struct label){.key = pool_add_string(pool, bytes_of(key)), .number = number});
}

/* The text is JSON unless a value needs one of Go's own escapes. Then it is kept whole. */
void goroutine_profiles_parse_labels(struct pool *pool, struct bytes text, label_list *labels) {
    AUTO(cJSON) pairs = cJSON_ParseWithLength(text.data, text.length);
    if (!cJSON_IsObject(pairs)) {
        add_text_label(pool, labels, "labels", text);
        return;
    }
    for (const cJSON *pair = pairs->child; pair; pair = pair->next)
        if (cJSON_IsString(pair))
            add_text_label(pool, labels, pair->string, bytes_of(pair->valuestring));
}

static labels_id parse_labels(struct pool *pool, const struct parsed_goroutine *goroutine) {
    AUTO_FREE label_list labels = {0};
    struct bytes status = goroutine->status;
    ptrdiff_t own = bytes_find(status, " labels:{");
    if (own >= 0) {
        goroutine_profiles_parse_labels(pool, bytes_skip(status, (size_t)own + strlen(" labels:")), &labels);
        status.length = (size_t)own;
    }
    struct bytes state = bytes_cut(&status, ',');
    if (bytes_ends_with(state, " (scan)")) /* the collector happened to be looking at it */
        state.length -= strlen(" (scan)");
    add_text_label(pool, &labels, LABEL_STATE, state);
    int64_t minutes = 0;
    if (bytes_to_int(bytes_word(&status), &minutes) && bytes_starts_with(status, " minute"))
        add_number_label(pool, &labels, LABEL_MINUTES, minutes);
    if (goroutine->creator.length)
        add_text_label(pool, &labels, LABEL_CREATOR, goroutine->creator);
    if (goroutine->truncated)
        add_number_label(pool, &labels, LABEL_TRUNCATED, 1);
    return pool_add_labels(pool, labels.items, labels.count);
}

stack_id goroutine_profiles_stack(struct goroutine_profiles *fold, struct bytes calls) {
    uint32_t id = interner_add_hash(fold->call_hashes, calls);
    if (id == fold->stacks.count)
        vec_push(&fold->stacks, parse_calls(fold, calls));
    return fold->stacks.items[id];
}

static struct sample make_sample(struct goroutine_profiles *fold, const struct parsed_goroutine *goroutine) {
    stack_id stack = goroutine_profiles_stack(fold, goroutine->calls);
    buffer_set_length(&fold->key, 0);
    buffer_add(&fold->key, goroutine->status);
    buffer_add_text(&fold->key, goroutine->truncated ? "\n1" : "\n0");
    buffer_add(&fold->key, goroutine->creator);
    uint32_t labels = interner_add(fold->label_texts, buffer_bytes(&fold->key));
    if (labels == fold->labels.count)
        vec_push(&fold->labels, parse_labels(fold->sink->pool, goroutine));
    return (struct sample){stack, fold->labels.items[labels]};
}

static void count_goroutine(struct goroutine_profiles *fold, struct sample sample,
                            const struct parsed_goroutine *goroutine) {
    struct dump_counts *tally = &fold->dump;
    if (!tally->profile) {
        *tally = (struct dump_counts){.profile = profile_new(fold->sink->pool),
                                      .samples = interner_new(),
                                      .stackless = interner_new(),
                                      .first_id = goroutine->id};
        tally->profile->time = goroutine->time;
        profile_add_type(tally->profile, "goroutine", "count");
    }
    tally->last_sample = interner_add(tally->samples, KEY_OF(sample));
    if (tally->last_sample == tally->profile->samples.count)
        profile_add_sample(tally->profile, sample.stack, sample.labels, &(int64_t){0});
    ++*profile_values(tally->profile, tally->last_sample);
}

/* Whether a stack's goroutine with that number is listed. The first ones all are, then every second, every fourth and
 * so on. Once the list is long, a stack's first ones are sampled too. */
static bool is_listed(uint32_t number, size_t list_length) {
    enum { LISTED_PER_DOUBLING = 256, LONG_LIST = 20000, STEP_IN_LONG_LIST = 64 };
    uint32_t step = list_length < LONG_LIST ? 1 : STEP_IN_LONG_LIST;
    while ((number - 1) / step >= 2 * LISTED_PER_DOUBLING)
        step *= 2;
    return number == 1 || number % step == 0;
}

/* One that is not listed is counted with the last of its stack that was. */
static void list_goroutine(struct goroutine_profiles *fold, struct sample sample,
                           const struct parsed_goroutine *goroutine) {
    struct profile *profile = fold->dump.profile;
    if (!sample.stack)
        return;
    struct dump_stack_count *seen = vec_at(&fold->dump.stack_counts, sample.stack);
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

/* Dumps that follow one another with nothing between are told apart without remembering every id: each starts with
 * the goroutine that asked for it, and has one main goroutine. */
static void end_dump_before(struct goroutine_profiles *fold, const struct parsed_goroutine *next, bool running) {
    struct dump_counts *tally = &fold->dump;
    bool asked = running && (bytes_starts_with(next->calls, "runtime/pprof.writeGoroutineStacks\n") ||
                             bytes_starts_with(next->calls, "runtime/debug.Stack\n"));
    if (!tally->profile || !(asked || next->id == tally->first_id || (next->id == 1 && tally->has_main)))
        return;
    bool previous_asked = tally->last_was_running && !running;
    struct sample previous = tally->profile->samples.items[tally->last_sample];
    *profile_values(tally->profile, tally->last_sample) -= previous_asked;
    goroutine_profiles_end_dump(fold);
    if (previous_asked)
        count_goroutine(fold, previous, &(struct parsed_goroutine){.time = next->time});
}

void goroutine_profiles_add(struct goroutine_profiles *fold, const struct parsed_goroutine *goroutine) {
    struct dump_counts *tally = &fold->dump;
    bool running = bytes_starts_with(goroutine->status, "running");
    if (goroutine->in_thread_section && tally->profile) {
        uint32_t listed = interner_find(tally->stackless, KEY_OF(goroutine->id));
        if (listed == INTERNER_NOT_FOUND || !*profile_values(tally->profile, tally->stackless_samples.items[listed]))
            return;
        --*profile_values(tally->profile, tally->stackless_samples.items[listed]);
    } else {
        end_dump_before(fold, goroutine, running);
    }
    struct sample sample = make_sample(fold, goroutine);
    count_goroutine(fold, sample, goroutine);
    list_goroutine(fold, sample, goroutine);
    tally->has_main |= goroutine->id == 1;
    tally->last_was_running = running && goroutine->calls.length && goroutine->id != 1;
    if (running && !goroutine->calls.length)
        *vec_at(&tally->stackless_samples, interner_add(tally->stackless, KEY_OF(goroutine->id))) = tally->last_sample;
}

void goroutine_profiles_end_dump(struct goroutine_profiles *fold) {
    AUTO(profile) profile = TAKE(fold->dump.profile);
    dump_counts_clear(&fold->dump);
    if (profile)
        profile_compact(profile);
    if (!profile || !profile->samples.count)
        return;
    profile->kind = PROFILE_GOROUTINE;
    profile->span = PROFILE_SNAPSHOT;
    profile->dump = true;
    profile->period_type = profile->types.items[0];
    profile->period = 1;
    if (++fold->dump_count < limit_value(LIMIT_DUMPS)) {
        sink_add_profile(fold->sink, TAKE(profile));
    } else {
        profile_free(fold->latest);
        fold->latest = TAKE(profile);
    }
}

struct error *goroutine_profiles_finish(struct goroutine_profiles *fold) {
    goroutine_profiles_end_dump(fold);
    if (fold->latest)
        sink_add_profile(fold->sink, TAKE(fold->latest));
    if (fold->dump_count <= limit_value(LIMIT_DUMPS))
        return NULL;
    return limit_error(LIMIT_DUMPS, "it holds %zu goroutine dumps, and only the first ones and the last were used",
                       fold->dump_count);
}
