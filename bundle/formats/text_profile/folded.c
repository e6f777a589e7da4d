#include "formats/text_profile/folded.h"

#include <ctype.h>
#include <math.h>

#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "model/stack_rewrite.h"

struct folded_reader {
    struct profile *profile;
    frame_list frames;
    VEC(double) exact; /* each of the profile's values, before rounding */
    bool differential; /* lines have two counts, as difffolded.pl writes them */
};

/* `whole` is exact for a whole number of any size. */
static bool parse_line(struct bytes line, struct bytes *stack, int64_t *whole, double *exact) {
    size_t start = line.length;
    while (start && isgraph((unsigned char)line.data[start - 1]))
        start--;
    struct bytes count = bytes_skip(line, start);
    *stack = bytes_trim(bytes_prefix(line, start));
    if (bytes_ends_with(*stack, "\xc2\xa0")) /* a browser's copy has no-break spaces */
        stack->length -= 2;
    if (start && stack->length == start)
        return false;
    if (bytes_to_int(count, whole)) {
        *exact = (double)*whole;
        return true;
    }
    if (bytes_contains(count, "x") || !bytes_to_double(count, exact) || !isfinite(*exact))
        return false;
    *whole = profile_text_to_int64(round(*exact));
    return true;
}

static bool add_line(struct folded_reader *folded, struct bytes line) {
    struct pool *pool = folded->profile->pool;
    struct bytes stack;
    enum { BEFORE, AFTER };
    int64_t counts[2] = {0};
    double exact[2] = {0};
    size_t last = folded->differential ? AFTER : 0;
    if (!parse_line(line, &stack, &counts[last], &exact[last]))
        return false;
    if (folded->differential && !parse_line(stack, &stack, &counts[BEFORE], &exact[BEFORE]))
        return false;
    for (folded->frames.count = 0; stack.length && limit_has_room(LIMIT_STACK_DEPTH, folded->frames.count);) {
        ptrdiff_t separator = bytes_find_last(stack, ';');
        function_id function = pool_add_function(pool, bytes_skip(stack, (size_t)(separator + 1)));
        if (function)
            vec_push(&folded->frames, pool_add_frame(pool, (struct frame){.function = function}));
        stack.length = (size_t)MAX(separator, 0);
    }
    profile_add_sample(folded->profile, pool_add_stack(pool, folded->frames.items, folded->frames.count), 0, counts);
    for (size_t i = 0; i <= last; i++)
        vec_push(&folded->exact, exact[i]);
    return true;
}

/* Counts that are too small to round, such as seconds, are kept in millionths. */
static void rescale_fractional_counts(struct folded_reader *folded) {
    struct profile *profile = folded->profile;
    double total = 0;
    double lost = 0;
    vec_each(exact, &folded->exact) {
        total += fabs(*exact);
        lost += fabs(*exact - round(*exact));
    }
    if (lost <= total / 100)
        return;
    vec_each(type, &profile->types)
        type->unit = pool_add_string(profile->pool, bytes_of("millionths"));
    for (size_t i = 0; i < folded->exact.count; i++)
        profile->values.items[i] = profile_text_to_int64(round(folded->exact.items[i] * 1e6));
}

/* A semicolon in prose or in a user agent has a space after it, and one in a metric stands in a label's value. */
static bool looks_like_stack(struct bytes line) {
    ptrdiff_t last = bytes_find_last(line, ';');
    ptrdiff_t spaced = bytes_find(line, "; ");
    return last > 0 && !(spaced == bytes_find(line, ";") && bytes_starts_with(bytes_skip(line, (size_t)last), "; ")) &&
           !bytes_contains(line, "=\"") && !memchr(line.data, 0, line.length);
}

/* Metrics are a name and a number too, and so is many a file under /proc. Only stacks are full of semicolons. */
static int folded_bid(struct bytes head) {
    bool cut = head.length >= FORMAT_HEAD_BYTES;
    size_t lines = 0;
    size_t counted = 0;
    size_t stacks = 0;
    for (struct bytes line, stack; (line = profile_text_next_in_head(&head)).length;) {
        bool is_stack = looks_like_stack(line);
        if (cut && !head.length && !lines)
            return is_stack && !bytes_starts_with(line, "{") ? BID_WEAK : BID_NO;
        if (cut && !head.length)
            break;
        bool has_count = parse_line(line, &stack, &(int64_t){0}, &(double){0});
        lines++;
        counted += has_count;
        stacks += has_count && is_stack;
    }
    if (!stacks || stacks * 4 < counted || counted * 3 < lines * 2)
        return BID_NO;
    return counted * 10 >= lines * 9 ? BID_LIKELY + 1 : BID_WEAK + 1;
}

/* A name may end in a number too, as in "worker 1", so every line must have two. */
static bool is_differential(struct bytes head) {
    if (head.length >= FORMAT_HEAD_BYTES)
        head = bytes_prefix(head, (size_t)(bytes_find_last(head, '\n') + 1));
    size_t lines = 0;
    for (struct bytes line; (line = profile_text_next_in_head(&head)).length; lines++)
        for (int i = 0; i < 2; i++)
            if (!parse_line(line, &line, &(int64_t){0}, &(double){0}))
                return false;
    return lines > 1;
}

static struct error *folded_read(struct stream *in, struct sink *sink) {
    struct folded_reader folded = {.profile = profile_new(sink->pool),
                                   .differential = is_differential(stream_peek(in, FORMAT_HEAD_BYTES))};
    if (folded.differential)
        profile_add_type(folded.profile, "before", "count");
    profile_add_type(folded.profile, folded.differential ? "after" : "samples", "count");
    folded.profile->mangled_names = folded.profile->keep_mangled = true;
    struct profile_text text = {.in = in};
    for (struct bytes line; profile_text_next(&text, &line);) {
        if (bytes_consume(&line, "# mode: ")) /* Austin says what it measured */
            folded.profile->period_type.type = pool_add_string(sink->pool, line);
        else if (line.length && line.data[0] != '#' && !add_line(&folded, line))
            profile_text_reject(&text);
    }
    rescale_fractional_counts(&folded);
    profile_compact(folded.profile);
    profile_classify(folded.profile);
    if (folded.differential && folded.profile->kind == PROFILE_OTHER)
        profile_set_kind(folded.profile, PROFILE_CPU);
    if (folded.exact.count)
        sink_add_profile(sink, folded.profile);
    else
        profile_free(folded.profile);
    vec_free(&folded.frames);
    vec_free(&folded.exact);
    return profile_text_error(&text);
}

const struct format folded_format = {.name = "folded stacks", .bid = folded_bid, .read = folded_read};
