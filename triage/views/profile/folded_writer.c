/* The lines of a large profile add up to many times its size, so they are sorted without being built.
 *
 * A line is a sequence of tokens: "name;" for each caller, and "name value\n" for the leaf. A name contains neither
 * ";" nor a newline, so no token is a prefix of another. Comparing two lines is then the same as comparing the ranks
 * of their tokens in sorted order. */
#include "views/profile/folded_writer.h"

#include "base/interner.h"
#include "base/text.h"
#include "os/parallel.h"
#include "views/profile/merged_stacks.h"
#include "views/text/quantity.h"

struct folded_line {
    uint32_t *tokens; /* ids at first, and ranks after rank_tokens */
    size_t count;
};

typedef VEC(struct folded_line) folded_lines;

struct folded_tokenizer {
    const struct pool *pool;
    struct interner *tokens;
    uint32_t *caller_tokens; /* by frame id: a token's id plus 1, or 0 */
    struct buffer text;
};

/* A semicolon would split the frame in two, so it becomes a colon. */
static void set_name(struct buffer *text, const char *function) {
    buffer_set_length(text, 0);
    text_add_escaped(text, bytes_of(*function ? function : "<unknown>"));
    for (char *at = strchr(text->data, ';'); at; at = strchr(at, ';'))
        *at = ':';
}

static const char *function_at(const struct pool *pool, frame_id frame) {
    return pool_function(pool, pool_frame(pool, frame)->function);
}

static uint32_t caller_token(struct folded_tokenizer *tokenizer, frame_id frame) {
    if (!tokenizer->caller_tokens[frame]) {
        set_name(&tokenizer->text, function_at(tokenizer->pool, frame));
        buffer_add_byte(&tokenizer->text, ';');
        tokenizer->caller_tokens[frame] = interner_add(tokenizer->tokens, buffer_bytes(&tokenizer->text)) + 1;
    }
    return tokenizer->caller_tokens[frame] - 1;
}

static uint32_t leaf_token(struct folded_tokenizer *tokenizer, const struct merged_stack *merged) {
    set_name(&tokenizer->text, merged->stack.depth ? function_at(tokenizer->pool, merged->stack.frames[0]) : "");
    buffer_add_byte(&tokenizer->text, ' ');
    quantity_add_integer(&tokenizer->text, merged->value);
    buffer_add_byte(&tokenizer->text, '\n');
    return interner_add(tokenizer->tokens, buffer_bytes(&tokenizer->text));
}

static folded_lines tokenize(struct arena *arena, const struct selected_profile *selected, struct interner *tokens) {
    const struct pool *pool = selected->profile->pool;
    struct folded_tokenizer tokenizer = {
        .pool = pool, .tokens = tokens, .caller_tokens = arena_array(arena, uint32_t, pool_frame_count(pool))};
    AUTO_FREE merged_stacks stacks = merged_stacks_of(selected->profile, selected->type, 0);
    folded_lines lines = {0};
    vec_each(merged, &stacks) {
        size_t count = MAX(merged->stack.depth, 1);
        struct folded_line line = {arena_array(arena, uint32_t, count), count};
        for (size_t i = 0; i + 1 < count; i++)
            line.tokens[i] = caller_token(&tokenizer, merged->stack.frames[count - 1 - i]);
        line.tokens[count - 1] = leaf_token(&tokenizer, merged);
        vec_push(&lines, line);
    }
    buffer_free(&tokenizer.text);
    return lines;
}

static int compare_tokens(const void *left, const void *right) {
    return strcmp(((const struct bytes *)left)->data, ((const struct bytes *)right)->data);
}

/* Replaces the ids in `lines` by ranks, and returns the text of each rank. */
static const struct bytes *rank_tokens(struct arena *arena, const struct interner *tokens, folded_lines *lines) {
    uint32_t count = interner_count(tokens);
    struct bytes *texts = arena_array(arena, struct bytes, count);
    for (uint32_t id = 0; id < count; id++)
        texts[id] = interner_key(tokens, id);
    qsort(texts, count, sizeof *texts, compare_tokens);
    uint32_t *rank_of_id = arena_array(arena, uint32_t, count);
    for (uint32_t rank = 0; rank < count; rank++)
        rank_of_id[interner_find(tokens, texts[rank])] = rank;
    vec_each(line, lines)
        for (size_t i = 0; i < line->count; i++)
            line->tokens[i] = rank_of_id[line->tokens[i]];
    return texts;
}

static int compare_lines(const void *left, const void *right) {
    const struct folded_line *a = left;
    const struct folded_line *b = right;
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (a->tokens[i] != b->tokens[i])
            return COMPARE(a->tokens[i], b->tokens[i]);
    return 0;
}

void folded_writer_print(const struct display *display, const struct selected_profile *selected) {
    AUTO(arena) arena = arena_new();
    AUTO(interner) tokens = interner_new();
    AUTO_FREE folded_lines lines = tokenize(arena, selected, tokens);
    if (lines.count == 0)
        return;
    const struct bytes *texts = rank_tokens(arena, tokens, &lines);
    parallel_sort(lines.items, lines.count, sizeof *lines.items, compare_lines);
    AUTO_BUFFER pending = {0};
    vec_each(line, &lines) {
        for (size_t i = 0; i < line->count; i++)
            buffer_add(&pending, texts[line->tokens[i]]);
        if (!terminal_flush_if_full(display->terminal, &pending))
            return;
    }
    terminal_flush(display->terminal, &pending);
}
