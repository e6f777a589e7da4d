#include "formats/perf/perf_line.h"

#include <ctype.h>

/* A thread's name has at most 15 bytes, so what ends the heading is never further along than this. */
enum { MAX_WORDS = 14, PERIOD_WIDTH = 10, ADDRESS_WIDTH = 16 };

static const struct perf_sample_header empty_header = {
    .thread = {"", 0}, .event = {"", 0}, .pid = -1, .tid = -1, .period = -1, .seconds = -1};

/* Whether `word` fills an address's column, which follows at least `gap` spaces that start at `before`. */
static bool is_address(const char *before, ptrdiff_t gap, struct bytes word) {
    return word.data + word.length - before >= gap + ADDRESS_WIDTH && bytes_to_hex(word, &(uint64_t){0});
}

struct bytes perf_line_from_address(struct bytes line) {
    struct bytes rest = line;
    for (size_t i = 0; i < MAX_WORDS && rest.length; i++) {
        const char *before = rest.data;
        struct bytes word = bytes_word(&rest);
        if (is_address(before, i ? 2 : 1, word))
            return bytes_trim(bytes_skip(line, (size_t)(word.data - line.data)));
    }
    return bytes_skip(line, line.length);
}

static bool parse_time(struct bytes word, double *seconds) {
    return word.length > 1 && isdigit((unsigned char)word.data[0]) && bytes_ends_with(word, ":") &&
           bytes_contains(word, ".") && bytes_to_double(bytes_prefix(word, word.length - 1), seconds);
}

static bool is_event(struct bytes word) {
    return word.length > 1 && isalpha((unsigned char)word.data[0]) && bytes_ends_with(word, ":");
}

static bool is_cpu(struct bytes word) {
    return bytes_consume(&word, "[") && bytes_ends_with(word, "]") &&
           bytes_to_int(bytes_prefix(word, word.length - 1), &(int64_t){0});
}

/* `-F +misc` adds letters for the processor's mode. */
static bool is_mode(struct bytes word) {
    return word.length == 1 && word.data[0] && strchr("KUHGg", word.data[0]);
}

static bool parse_ids(struct bytes word, struct perf_sample_header *heading) {
    int64_t pid = -1;
    int64_t tid = -1;
    if ((bytes_contains(word, "/") && !bytes_to_int(bytes_cut(&word, '/'), &pid)) || !bytes_to_int(word, &tid))
        return false;
    heading->pid = pid;
    heading->tid = tid;
    return true;
}

/* With no time, "Worker 1 4711 cycles:" and "java 4711 1 cycles:" look alike. perf pads a period to its full width;
 * where that was lost, a number in a name is taken to be short. */
static bool ends_in_period(const struct bytes *words, size_t count) {
    if (count < 2 || !bytes_to_int(words[count - 1], &(int64_t){0}))
        return false;
    struct bytes before = words[count - 2];
    ptrdiff_t width = words[count - 1].data + words[count - 1].length - (before.data + before.length) - 1;
    bool after_ids = parse_ids(before, &(struct perf_sample_header){0});
    return is_cpu(before) || width >= PERIOD_WIDTH || (after_ids && before.length > 2);
}

/* Reads what stands before the time or the period, from the right. False if it has neither ids nor a CPU. */
static bool parse_thread(const struct bytes *words, size_t count, struct perf_sample_header *heading) {
    size_t left = count;
    left -= left > 1 && is_mode(words[left - 1]) &&
            (is_cpu(words[left - 2]) || parse_ids(words[left - 2], &(struct perf_sample_header){0}));
    left -= left && is_cpu(words[left - 1]);
    left -= left && parse_ids(words[left - 1], heading);
    size_t length = left ? (size_t)(words[left - 1].data - words[0].data) + words[left - 1].length : 0;
    heading->thread = (struct bytes){words[0].data, length};
    return left < count;
}

static void parse_after_time(struct bytes line, struct perf_sample_header *heading) {
    struct bytes rest = line;
    struct bytes word = bytes_word(&rest);
    int64_t period = 0;
    struct bytes after = rest;
    bool is_frame = is_address(line.data, 2, word) && !is_event(bytes_word(&after));
    if (!is_frame && bytes_to_int(word, &period)) {
        heading->period = period;
        line = rest;
        word = bytes_word(&rest);
    }
    if (is_event(word)) {
        heading->event = bytes_prefix(word, word.length - 1);
        line = rest;
    }
    heading->rest = bytes_trim(line);
}

bool perf_line_header(struct bytes line, struct perf_sample_header *heading) {
    struct bytes words[MAX_WORDS];
    for (size_t count = 0; count < MAX_WORDS && (words[count] = bytes_word(&line)).length; count++) {
        struct bytes word = words[count];
        if (!bytes_ends_with(word, ":"))
            continue;
        *heading = empty_header;
        if (parse_time(word, &heading->seconds)) {
            parse_thread(words, count, heading);
            parse_after_time(line, heading);
            return true;
        }
        bool has_period = ends_in_period(words, count) && bytes_to_int(words[count - 1], &heading->period);
        if (is_event(word) && (parse_thread(words, count - has_period, heading) || has_period)) {
            heading->event = bytes_prefix(word, word.length - 1);
            heading->rest = bytes_trim(line);
            return true;
        }
    }
    return false;
}

void perf_line_bare_header(struct bytes line, struct perf_sample_header *heading) {
    *heading = empty_header;
    heading->rest = perf_line_from_address(line);
    struct bytes fields = bytes_prefix(line, (size_t)(heading->rest.data - line.data));
    struct bytes words[MAX_WORDS];
    size_t count = 0;
    while (count < MAX_WORDS - 1 && (words[count] = bytes_word(&fields)).length)
        count++;
    if (count && is_event(words[count - 1])) {
        count--;
        heading->event = bytes_prefix(words[count], words[count].length - 1);
    }
    bool first_is_period = count == 1 && words[0].data + words[0].length - line.data >= PERIOD_WIDTH;
    count -= (first_is_period || ends_in_period(words, count)) && bytes_to_int(words[count - 1], &heading->period);
    if (count)
        parse_thread(words, count, heading);
}

/* Where the bracket stands that the text's last one closes, or -1. Both symbols and paths may hold brackets. */
static ptrdiff_t find_opening_parenthesis(struct bytes text) {
    ptrdiff_t at = bytes_ends_with(text, ")") ? (ptrdiff_t)text.length - 1 : -1;
    for (ptrdiff_t depth = 0; at >= 0; at--) {
        depth += (text.data[at] == ')') - (text.data[at] == '(');
        if (depth == 0)
            break;
    }
    return at;
}

bool perf_line_frame(struct bytes line, struct perf_frame *frame) {
    if (!bytes_to_hex(bytes_word(&line), &frame->address))
        return false;
    ptrdiff_t open = find_opening_parenthesis(line);
    bool has_object = open > 0 && isspace((unsigned char)line.data[open - 1]);
    frame->symbol = bytes_trim(has_object ? bytes_prefix(line, (size_t)open) : line);
    frame->object = has_object ? bytes_skip(bytes_prefix(line, line.length - 1), (size_t)open + 1) : bytes_of("");
    return true;
}
