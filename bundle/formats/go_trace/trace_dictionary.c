#include "formats/go_trace/trace_dictionary.h"

#include "base/limit.h"
#include "base/pair_interner.h"

/* Go itself truncates strings at 1 KiB (from 1.22 on), and stacks at 128 frames. */
enum { MAX_STRING_LENGTH = 4096, MAX_STACK_DEPTH = 1024, MAX_TRACE_ID = 1 << 24, OVERHEAD_BYTES = 64 };

void trace_dictionary_init(struct trace_dictionary *dictionary) {
    *dictionary = (struct trace_dictionary){.strings = interner_new(),
                                            .addresses = interner_new(),
                                            .stacks = interner_new(),
                                            .wait_site_ids = pair_interner_new()};
    interner_add(dictionary->strings, bytes_of(""));
    interner_add(dictionary->stacks, bytes_of(""));
    vec_push(&dictionary->root_functions, 0);
}

void trace_dictionary_free(struct trace_dictionary *dictionary) {
    interner_free(dictionary->strings);
    interner_free(dictionary->addresses);
    interner_free(dictionary->stacks);
    vec_free(&dictionary->string_table);
    vec_free(&dictionary->stack_table);
    vec_free(&dictionary->frames);
    vec_free(&dictionary->root_functions);
    vec_free(&dictionary->wait_sites);
    pair_interner_free(dictionary->wait_site_ids);
    vec_free(&dictionary->wait_site_list);
    vec_free(&dictionary->scratch);
    vec_free(&dictionary->published);
}

void trace_dictionary_start_generation(struct trace_dictionary *dictionary, struct bytes data) {
    dictionary->data = data;
    dictionary->string_table.count = 0;
    dictionary->stack_table.count = 0;
}

/* Numbers are assigned in sequence, so a valid one is far smaller than the size of the data. */
static void define_entry(const struct trace_dictionary *dictionary, trace_dictionary_table *table, struct cursor *in) {
    uint64_t number = cursor_varint(in);
    if (number > MIN(dictionary->data.length / 2, MAX_TRACE_ID))
        in->overrun = true;
    else
        *vec_at(table, number) =
            (struct trace_dictionary_entry){(uint32_t)((const char *)in->pos - dictionary->data.data), 0};
}

void trace_dictionary_define_string(struct trace_dictionary *dictionary, struct cursor *in) {
    define_entry(dictionary, &dictionary->string_table, in);
    cursor_bytes(in, cursor_varint(in));
}

uint64_t trace_dictionary_define_stack(struct trace_dictionary *dictionary, struct cursor *in) {
    define_entry(dictionary, &dictionary->stack_table, in);
    uint64_t highest = 0;
    for (uint64_t depth = cursor_varint(in); depth > 0 && !in->overrun; depth--) {
        cursor_varint(in);
        uint64_t function = cursor_varint(in);
        uint64_t file = cursor_varint(in);
        cursor_varint(in);
        highest = MAX(highest, MAX(function, file));
    }
    return highest;
}

static uint32_t intern(struct trace_dictionary *dictionary, struct interner *interner, struct bytes key) {
    if (dictionary->over_limit)
        return 0;
    uint32_t next_id = interner_count(interner);
    uint32_t id = interner_add(interner, key);
    if (id == next_id) {
        dictionary->size += key.length + OVERHEAD_BYTES;
        dictionary->over_limit = dictionary->size > limit_value(LIMIT_TRACE_STACKS);
    }
    return id;
}

uint32_t trace_dictionary_add(struct trace_dictionary *dictionary, struct bytes text) {
    return intern(dictionary, dictionary->strings, bytes_prefix(text, MAX_STRING_LENGTH));
}

static struct trace_dictionary_entry *find_entry(const trace_dictionary_table *table, uint64_t number) {
    if (number >= table->count || !table->items[number].offset)
        return NULL;
    return &table->items[number];
}

uint32_t trace_dictionary_string(struct trace_dictionary *dictionary, uint64_t number) {
    struct trace_dictionary_entry *entry = find_entry(&dictionary->string_table, number);
    if (!entry)
        return 0;
    if (!entry->id) {
        struct cursor in = cursor_over(bytes_skip(dictionary->data, entry->offset));
        entry->id = trace_dictionary_add(dictionary, cursor_bytes(&in, cursor_varint(&in))) + 1;
    }
    return entry->id - 1;
}

/* As in Go's own reader, the first frame seen at an address is used for that address throughout. */
static uint32_t read_frame(struct trace_dictionary *dictionary, struct cursor *in) {
    uint64_t address = cursor_varint(in);
    uint64_t function = cursor_varint(in);
    uint64_t file = cursor_varint(in);
    uint64_t line = cursor_varint(in);
    uint32_t frame_index = intern(dictionary, dictionary->addresses, KEY_OF(address));
    if (frame_index == dictionary->frames.count)
        vec_push(&dictionary->frames,
                 (struct trace_dictionary_frame){address, trace_dictionary_string(dictionary, function),
                                                 trace_dictionary_string(dictionary, file), (uint32_t)line, 0});
    return frame_index;
}

static uint32_t read_stack(struct trace_dictionary *dictionary, struct cursor in) {
    uint64_t depth = cursor_varint(&in);
    struct cursor ahead = in;
    if (depth == 0 || (depth == 1 && cursor_varint(&ahead) == 0)) /* a thread with no goroutine may write that */
        return 0;
    dictionary->scratch.count = 0;
    for (size_t i = 0; i < MIN(depth, MAX_STACK_DEPTH); i++)
        vec_push(&dictionary->scratch, read_frame(dictionary, &in));
    struct bytes key = {(const char *)dictionary->scratch.items, dictionary->scratch.count * sizeof(uint32_t)};
    uint32_t id = intern(dictionary, dictionary->stacks, key);
    if (id == dictionary->root_functions.count)
        vec_push(&dictionary->root_functions, dictionary->frames.items[*vec_last(&dictionary->scratch)].function);
    return id;
}

uint32_t trace_dictionary_stack(struct trace_dictionary *dictionary, uint64_t number) {
    struct trace_dictionary_entry *entry = find_entry(&dictionary->stack_table, number);
    if (!entry)
        return 0;
    if (!entry->id)
        entry->id = read_stack(dictionary, cursor_over(bytes_skip(dictionary->data, entry->offset))) + 1;
    return entry->id - 1;
}

static bool is_runtime_function(struct bytes function) {
    return bytes_starts_with(function, "runtime.") || bytes_starts_with(function, "sync.") ||
           bytes_starts_with(function, "internal/");
}

static struct trace_wait_site find_wait_site(const struct trace_dictionary *dictionary, uint32_t stack) {
    struct bytes key = interner_key(dictionary->stacks, stack);
    const uint32_t *frame_indexes = (const void *)key.data;
    uint32_t leaf = dictionary->frames.items[frame_indexes[0]].function;
    struct trace_wait_site site = {leaf, leaf};
    for (size_t i = 1; i < key.length / sizeof *frame_indexes; i++) {
        if (!is_runtime_function(trace_dictionary_text(dictionary, site.waiter)))
            break;
        site.wait = site.waiter;
        site.waiter = dictionary->frames.items[frame_indexes[i]].function;
    }
    return site;
}

uint32_t trace_dictionary_wait_site(struct trace_dictionary *dictionary, uint32_t stack) {
    uint32_t *cached = vec_at(&dictionary->wait_sites, stack);
    if (*cached || !stack)
        return *cached;
    struct trace_wait_site site = find_wait_site(dictionary, stack);
    uint32_t index = pair_interner_add(dictionary->wait_site_ids, site.waiter, site.wait);
    *vec_at(&dictionary->wait_site_list, index) = site;
    *cached = index + 1;
    return *cached;
}

static frame_id publish_frame(struct trace_dictionary *dictionary, struct pool *pool,
                              struct trace_dictionary_frame *frame) {
    if (!frame->published && !frame->function)
        frame->published = pool_add_unnamed_frame(pool, frame->address, 0);
    if (!frame->published)
        frame->published = pool_add_frame(
            pool,
            (struct frame){.address = frame->address,
                           .function = pool_add_function(pool, trace_dictionary_text(dictionary, frame->function)),
                           .file = pool_add_string(pool, trace_dictionary_text(dictionary, frame->file)),
                           .line = frame->line});
    return frame->published;
}

stack_id trace_dictionary_publish(struct trace_dictionary *dictionary, struct pool *pool, uint32_t stack) {
    stack_id *published = vec_at(&dictionary->published, stack);
    if (*published || !stack)
        return *published;
    struct bytes key = interner_key(dictionary->stacks, stack);
    const uint32_t *frame_indexes = (const void *)key.data;
    dictionary->scratch.count = 0;
    for (size_t i = 0; i < key.length / sizeof *frame_indexes; i++)
        vec_push(&dictionary->scratch, publish_frame(dictionary, pool, &dictionary->frames.items[frame_indexes[i]]));
    *published = pool_add_stack(pool, dictionary->scratch.items, dictionary->scratch.count);
    return *published;
}
