#include "formats/text_profile/folded.h"

#include <ctype.h>
#include <math.h>

#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "model/stack_rewrite.h"

struct folded_reader {
    struct profile *profile;
    frame_list frames;
    frame_list frame_of_function; /* by function id; 0 until it is first used */
    VEC(double) exact;            /* each of the profile's values, before rounding */
    bool differential;            /* lines have two counts, as difffolded.pl writes them */
};

/* Splits the count off the end of `line`. `rounded` is exact for integers that a double cannot hold. */
static bool parse_line(struct bytes line, struct bytes *stack, int64_t *rounded, double *exact) {
    size_t start = line.length;
    while (start && isgraph((unsigned char)line.data[start - 1]))
        start--;
    struct bytes count = bytes_skip(line, start);
    *stack = bytes_trim(bytes_prefix(line, start));
    if (bytes_ends_with(*stack, "\xc2\xa0")) /* text copied from a browser has no-break spaces */
        stack->length -= 2;
    if (start && stack->length == start)
        return false;
    if (bytes_to_int(count, rounded)) {
        *exact = (double)*rounded;
        return true;
    }
    if (bytes_contains(count, "x") || !bytes_to_double(count, exact) || !isfinite(*exact))
        return false;
    *rounded = profile_text_to_int64(round(*exact));
    return true;
}

static stack_id parse_stack(struct folded_reader *reader, struct bytes text) {
    struct pool *pool = reader->profile->pool;
    reader->frames.count = 0;
    while (text.length && limit_has_room(LIMIT_STACK_DEPTH, reader->frames.count)) {
        ptrdiff_t separator = bytes_find_last(text, ';');
        function_id function = pool_add_function(pool, bytes_skip(text, (size_t)(separator + 1)));
        frame_id *frame = vec_at(&reader->frame_of_function, function);
        if (function && !*frame)
            *frame = pool_add_frame(pool, (struct frame){.function = function});
        if (function)
            vec_push(&reader->frames, *frame);
        text.length = (size_t)MAX(separator, 0);
    }
    return pool_add_stack(pool, reader->frames.items, reader->frames.count);
}

static bool add_line(struct folded_reader *reader, struct bytes line) {
    int64_t counts[2] = {0};
    double exact[2] = {0};
    size_t columns = reader->profile->types.count;
    for (size_t i = columns; i-- > 0;)
        if (!parse_line(line, &line, &counts[i], &exact[i]))
            return false;
    profile_add_sample(reader->profile, parse_stack(reader, line), 0, counts);
    for (size_t i = 0; i < columns; i++)
        vec_push(&reader->exact, exact[i]);
    return true;
}

/* If rounding would lose over 1% of the total, as with counts in seconds, stores the counts in millionths. */
static void rescale_fractional_counts(struct folded_reader *reader) {
    struct profile *profile = reader->profile;
    double total = 0;
    double rounding_error = 0;
    vec_each(exact, &reader->exact) {
        total += fabs(*exact);
        rounding_error += fabs(*exact - round(*exact));
    }
    if (rounding_error <= total / 100)
        return;
    vec_each(type, &profile->types)
        type->unit = pool_add_string(profile->pool, bytes_of("millionths"));
    for (size_t i = 0; i < reader->exact.count; i++)
        profile->values.items[i] = profile_text_to_int64(round(reader->exact.items[i] * 1e6));
}

/* A semicolon in prose or in a user agent is followed by a space, and one in a metric is inside a label's value. */
static bool looks_like_stack(struct bytes line) {
    ptrdiff_t last = bytes_find_last(line, ';');
    ptrdiff_t spaced = bytes_find(line, "; ");
    return last > 0 && !(spaced == bytes_find(line, ";") && bytes_starts_with(bytes_skip(line, (size_t)last), "; ")) &&
           !bytes_contains(line, "=\"") && !memchr(line.data, 0, line.length);
}

/* A metric, and many files under /proc, are also a name and a number on each line. Only stacks have semicolons. */
static int folded_bid(struct bytes head) {
    bool is_partial = head.length >= FORMAT_HEAD_BYTES;
    size_t lines = 0;
    size_t counted = 0;
    size_t stacks = 0;
    for (struct bytes line = profile_text_next_in_head(&head); line.length; line = profile_text_next_in_head(&head)) {
        bool is_stack = looks_like_stack(line);
        if (is_partial && !head.length) { /* the count of the last line is not visible */
            if (!lines && is_stack && !bytes_starts_with(line, "{"))
                return BID_WEAK;
            break;
        }
        lines++;
        struct bytes stack;
        if (!parse_line(line, &stack, &(int64_t){0}, &(double){0}))
            continue;
        counted++;
        if (is_stack)
            stacks++;
    }
    if (!stacks || stacks * 4 < counted || counted * 3 < lines * 2)
        return BID_NO;
    return counted * 10 >= lines * 9 ? BID_LIKELY + 1 : BID_WEAK + 1;
}

/* Whether lines have two counts. A name may end in a number too, as in "worker 1", so every line must have two. */
static bool is_differential(struct bytes head) {
    if (head.length >= FORMAT_HEAD_BYTES)
        head = bytes_prefix(head, (size_t)(bytes_find_last(head, '\n') + 1));
    size_t lines = 0;
    for (struct bytes line = profile_text_next_in_head(&head); line.length; line = profile_text_next_in_head(&head)) {
        for (int i = 0; i < 2; i++)
            if (!parse_line(line, &line, &(int64_t){0}, &(double){0}))
                return false;
        lines++;
    }
    return lines > 1;
}

static struct error *folded_read(struct stream *in, struct sink *sink) {
    struct folded_reader reader = {.profile = profile_new(sink->pool),
                                   .differential = is_differential(stream_peek(in, FORMAT_HEAD_BYTES))};
    if (reader.differential)
        profile_add_type(reader.profile, "before", "count");
    profile_add_type(reader.profile, reader.differential ? "after" : "samples", "count");
    reader.profile->mangled_names = true;
    reader.profile->keep_mangled = true;
    struct profile_text text = {.in = in};
    for (struct bytes line; profile_text_next(&text, &line);) {
        if (bytes_consume(&line, "# mode: ")) /* Austin says what it measured */
            reader.profile->period_type.type = pool_add_string(sink->pool, line);
        else if (line.length && line.data[0] != '#' && !add_line(&reader, line))
            profile_text_reject(&text);
    }
    rescale_fractional_counts(&reader);
    profile_compact(reader.profile);
    profile_classify(reader.profile);
    if (reader.differential && reader.profile->kind == PROFILE_OTHER)
        profile_set_kind(reader.profile, PROFILE_CPU);
    if (reader.exact.count)
        sink_add_profile(sink, reader.profile);
    else
        profile_free(reader.profile);
    vec_free(&reader.frames);
    vec_free(&reader.frame_of_function);
    vec_free(&reader.exact);
    return profile_text_error(&text);
}

const struct format folded_format = {.name = "folded stacks", .bid = folded_bid, .read = folded_read};
