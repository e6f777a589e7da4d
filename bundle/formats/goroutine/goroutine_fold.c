#include "formats/goroutine/goroutine_fold.h"

#include "base/buffer.h"
#include "base/interner.h"
#include "base/limit.h"
#include "formats/goroutine/goroutine_arguments.h"
#include "formats/profile_text.h"

/* The dump that is being read. */
struct stack_count {
    uint32_t count;
    uint32_t last_listed; /* its position among the profile's threads */
};

struct tally {
    struct profile *profile;
    struct interner *samples;   /* a sample's id is its position in the profile */
    struct interner *stackless; /* the ids of goroutines that were running elsewhere */
    VEC(size_t) stackless_samples;
    VEC(struct stack_count) stack_counts; /* the goroutines so far, by stack */
    int64_t first_id;
    bool has_main;
    bool last_was_running;
    size_t last_sample;
};

struct goroutine_fold {
    struct sink *sink;
    struct interner *call_hashes, *frame_texts, *label_texts;
    VEC(frame_id) frames; /* 0 for one that is left out */
    VEC(frame_id) scratch;
    VEC(stack_id) stacks;
    VEC(labels_id) labels;
    struct buffer key;
    struct tally tally;
    size_t dumps;
    struct profile *latest; /* past the limit, where it is the only one that is kept */
};

struct goroutine_fold *goroutine_fold_new(struct sink *sink) {
    struct goroutine_fold *fold = xmalloc(sizeof *fold);
    *fold = (struct goroutine_fold){
        .sink = sink, .call_hashes = interner_new(), .frame_texts = interner_new(), .label_texts = interner_new()};
    return fold;
}

static void tally_clear(struct tally *tally) {
    profile_free(tally->profile);
    interner_free(tally->samples);
    interner_free(tally->stackless);
    vec_free(&tally->stackless_samples);
    vec_free(&tally->stack_counts);
    *tally = (struct tally){0};
}

void goroutine_fold_free(struct goroutine_fold *fold) {
    tally_clear(&fold->tally);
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
    profile_text_place(pool, place, &frame);
    return pool_add_frame(pool, frame);
}

static stack_id parse_calls(struct goroutine_fold *fold, struct bytes calls) {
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

static void add_text(struct pool *pool, label_list *labels, const char *key, struct bytes text) {
    vec_push(labels, (struct label){.key = pool_add_string(pool, bytes_of(key)), .text = pool_add_string(pool, text)});
}

static void add_number(struct pool *pool, label_list *labels, const char *key, int64_t number) {
    vec_push(labels, (struct label){.key = pool_add_string(pool, bytes_of(key)), .number = number});
}

/* The text is JSON unless a value needs one of Go's own escapes. Then it is kept whole. */
void goroutine_fold_labels(struct pool *pool, struct bytes text, label_list *labels) {
    AUTO(cJSON) pairs = cJSON_ParseWithLength(text.data, text.length);
    if (!cJSON_IsObject(pairs)) {
        add_text(pool, labels, "labels", text);
        return;
    }
    for (const cJSON *pair = pairs->child; pair; pair = pair->next)
        if (cJSON_IsString(pair))
            add_text(pool, labels, pair->string, bytes_of(pair->valuestring));
}

static labels_id parse_labels(struct pool *pool, const struct goroutine *goroutine) {
    AUTO_FREE label_list labels = {0};
    struct bytes status = goroutine->status;
    ptrdiff_t own = bytes_find(status, " labels:{");
    if (own >= 0) {
        goroutine_fold_labels(pool, bytes_skip(status, (size_t)own + strlen(" labels:")), &labels);
        status.length = (size_t)own;
    }
    struct bytes state = bytes_cut(&status, ',');
    if (bytes_ends_with(state, " (scan)")) /* the collector happened to be looking at it */
        state.length -= strlen(" (scan)");
    add_text(pool, &labels, LABEL_STATE, state);
    int64_t minutes = 0;
    if (bytes_to_int(bytes_word(&status), &minutes) && bytes_starts_with(status, " minute"))
        add_number(pool, &labels, LABEL_MINUTES, minutes);
    if (goroutine->creator.length)
        add_text(pool, &labels, LABEL_CREATOR, goroutine->creator);
    if (goroutine->cut)
        add_number(pool, &labels, LABEL_CUT, 1);
    return pool_add_labels(pool, labels.items, labels.count);
}

stack_id goroutine_fold_stack(struct goroutine_fold *fold, struct bytes calls) {
    uint32_t id = interner_add_hash(fold->call_hashes, calls);
    if (id == fold->stacks.count)
        vec_push(&fold->stacks, parse_calls(fold, calls));
    return fold->stacks.items[id];
}

static struct sample sample_of(struct goroutine_fold *fold, const struct goroutine *goroutine) {
    stack_id stack = goroutine_fold_stack(fold, goroutine->calls);
    buffer_set_length(&fold->key, 0);
    buffer_add(&fold->key, goroutine->status);
    buffer_add_text(&fold->key, goroutine->cut ? "\n1" : "\n0");
    buffer_add(&fold->key, goroutine->creator);
    uint32_t labels = interner_add(fold->label_texts, buffer_bytes(&fold->key));
    if (labels == fold->labels.count)
        vec_push(&fold->labels, parse_labels(fold->sink->pool, goroutine));
    return (struct sample){stack, fold->labels.items[labels]};
}

static void count(struct goroutine_fold *fold, struct sample sample, const struct goroutine *goroutine) {
    struct tally *tally = &fold->tally;
    if (!tally->profile) {
        *tally = (struct tally){.profile = profile_new(fold->sink->pool),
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
static void list_goroutine(struct goroutine_fold *fold, struct sample sample, const struct goroutine *goroutine) {
    struct profile *profile = fold->tally.profile;
    if (!sample.stack)
        return;
    struct stack_count *seen = vec_at(&fold->tally.stack_counts, sample.stack);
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
static void end_dump_before(struct goroutine_fold *fold, const struct goroutine *next, bool running) {
    struct tally *tally = &fold->tally;
    bool asked = running && (bytes_starts_with(next->calls, "runtime/pprof.writeGoroutineStacks\n") ||
                             bytes_starts_with(next->calls, "runtime/debug.Stack\n"));
    if (!tally->profile || !(asked || next->id == tally->first_id || (next->id == 1 && tally->has_main)))
        return;
    bool previous_asked = tally->last_was_running && !running;
    struct sample previous = tally->profile->samples.items[tally->last_sample];
    *profile_values(tally->profile, tally->last_sample) -= previous_asked;
    goroutine_fold_end_dump(fold);
    if (previous_asked)
        count(fold, previous, &(struct goroutine){.time = next->time});
}

void goroutine_fold_add(struct goroutine_fold *fold, const struct goroutine *goroutine) {
    struct tally *tally = &fold->tally;
    bool running = bytes_starts_with(goroutine->status, "running");
    if (goroutine->by_its_thread && tally->profile) {
        uint32_t listed = interner_find(tally->stackless, KEY_OF(goroutine->id));
        if (listed == INTERNER_ABSENT || !*profile_values(tally->profile, tally->stackless_samples.items[listed]))
            return;
        --*profile_values(tally->profile, tally->stackless_samples.items[listed]);
    } else {
        end_dump_before(fold, goroutine, running);
    }
    struct sample sample = sample_of(fold, goroutine);
    count(fold, sample, goroutine);
    list_goroutine(fold, sample, goroutine);
    tally->has_main |= goroutine->id == 1;
    tally->last_was_running = running && goroutine->calls.length && goroutine->id != 1;
    if (running && !goroutine->calls.length)
        *vec_at(&tally->stackless_samples, interner_add(tally->stackless, KEY_OF(goroutine->id))) = tally->last_sample;
}

void goroutine_fold_end_dump(struct goroutine_fold *fold) {
    AUTO(profile) profile = TAKE(fold->tally.profile);
    tally_clear(&fold->tally);
    if (profile)
        profile_compact(profile);
    if (!profile || !profile->samples.count)
        return;
    profile->kind = PROFILE_GOROUTINE;
    profile->span = PROFILE_SNAPSHOT;
    profile->dump = true;
    profile->period_type = profile->types.items[0];
    profile->period = 1;
    if (++fold->dumps < limit_value(LIMIT_ON_DUMPS)) {
        sink_add_profile(fold->sink, TAKE(profile));
    } else {
        profile_free(fold->latest);
        fold->latest = TAKE(profile);
    }
}

struct error *goroutine_fold_finish(struct goroutine_fold *fold) {
    goroutine_fold_end_dump(fold);
    if (fold->latest)
        sink_add_profile(fold->sink, TAKE(fold->latest));
    if (fold->dumps <= limit_value(LIMIT_ON_DUMPS))
        return NULL;
    return limit_error(LIMIT_ON_DUMPS, "it holds %zu goroutine dumps, and only the first ones and the last were used",
                       fold->dumps);
}
