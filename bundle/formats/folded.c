#include "formats/folded.h"

#include <ctype.h>
#include <math.h>

#include "base/limit.h"
#include "formats/profile_text.h"
#include "model/rewrite.h"

struct folded {
    struct profile *profile;
    frame_list frames;
    VEC(double) exact; /* each sample's count, before rounding */
    size_t with_two_counts;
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
    *whole = profile_text_truncate(round(*exact));
    return true;
}

static bool add_line(struct folded *folded, struct bytes line) {
    struct pool *pool = folded->profile->pool;
    struct bytes stack;
    int64_t count = 0;
    double exact = 0;
    if (!parse_line(line, &stack, &count, &exact))
        return false;
    folded->with_two_counts += parse_line(stack, &(struct bytes){0}, &(int64_t){0}, &(double){0});
    for (folded->frames.count = 0; stack.length && limit_has_room(LIMIT_ON_STACK_DEPTH, folded->frames.count);) {
        ptrdiff_t separator = bytes_find_last(stack, ';');
        function_id function = pool_add_function(pool, bytes_skip(stack, (size_t)(separator + 1)));
        if (function)
            vec_push(&folded->frames, pool_add_frame(pool, (struct frame){.function = function}));
        stack.length = (size_t)MAX(separator, 0);
    }
    profile_add_sample(folded->profile, pool_add_stack(pool, folded->frames.items, folded->frames.count), 0, &count);
    vec_push(&folded->exact, exact);
    return true;
}

/* Counts that are too small to round, such as seconds, are kept in millionths. */
static void keep_fractions(struct folded *folded) {
    struct profile *profile = folded->profile;
    double total = 0;
    double lost = 0;
    vec_each(exact, &folded->exact) {
        total += fabs(*exact);
        lost += fabs(*exact - round(*exact));
    }
    if (lost <= total / 100)
        return;
    profile->types.items[0].unit = pool_add_string(profile->pool, bytes_of("millionths"));
    for (size_t i = 0; i < folded->exact.count; i++)
        *profile_values(profile, i) = profile_text_truncate(round(folded->exact.items[i] * 1e6));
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
    for (struct bytes line, stack; (line = profile_text_content(&head)).length;) {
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

static struct error *folded_read(struct stream *in, struct sink *sink) {
    struct folded folded = {.profile = profile_new(sink->pool)};
    profile_add_type(folded.profile, "samples", "count");
    folded.profile->linker_names = folded.profile->final_names = true;
    struct profile_text text = {.in = in};
    for (struct bytes line; profile_text_next(&text, &line);) {
        if (bytes_consume(&line, "# mode: ")) /* Austin says what it measured */
            folded.profile->period_type.type = pool_add_string(sink->pool, line);
        else if (line.length && line.data[0] != '#' && !add_line(&folded, line))
            profile_text_reject(&text);
    }
    keep_fractions(&folded);
    profile_compact(folded.profile);
    profile_classify(folded.profile);
    if (folded.exact.count)
        sink_add_profile(sink, folded.profile);
    else
        profile_free(folded.profile);
    bool differential = folded.exact.count > 1 && folded.with_two_counts == folded.exact.count;
    vec_free(&folded.frames);
    vec_free(&folded.exact);
    struct error *err = profile_text_error(&text);
    if (err || !differential)
        return err;
    return error_new("every line ends in two counts, and the first was taken as part of the name; "
                     "to compare two profiles, give one of them after --diff-base");
}

const struct format folded_format = {.name = "folded stacks", .bid = folded_bid, .read = folded_read};
