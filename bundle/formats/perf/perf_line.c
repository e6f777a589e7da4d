#include "formats/perf/perf_line.h"

#include <ctype.h>

/* A thread's name has at most 15 bytes, so a header's time or event is always within MAX_WORDS. */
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

static bool parse_ids(struct bytes word, struct perf_sample_header *header) {
    int64_t pid = -1;
    int64_t tid = -1;
    if ((bytes_contains(word, "/") && !bytes_to_int(bytes_cut(&word, '/'), &pid)) || !bytes_to_int(word, &tid))
        return false;
    header->pid = pid;
    header->tid = tid;
    return true;
}

/* Without a time, "Worker 1 4711 cycles:" and "java 4711 1 cycles:" look alike. perf pads a period to its full width.
 * If that padding was lost, a number inside a thread's name is assumed to be short. */
static bool ends_in_period(const struct bytes *words, size_t count) {
    if (count < 2 || !bytes_to_int(words[count - 1], &(int64_t){0}))
        return false;
    struct bytes before = words[count - 2];
    ptrdiff_t width = words[count - 1].data + words[count - 1].length - (before.data + before.length) - 1;
    bool after_ids = parse_ids(before, &(struct perf_sample_header){0});
    return is_cpu(before) || width >= PERIOD_WIDTH || (after_ids && before.length > 2);
}

/* Parses "COMM [PID/]TID [CPU] [MODE]" from the right. Returns false if there are neither ids nor a CPU. */
static bool parse_thread(const struct bytes *words, size_t count, struct perf_sample_header *header) {
    size_t name_words = count;
    if (count > 1 && is_mode(words[count - 1]) &&
        (is_cpu(words[count - 2]) || parse_ids(words[count - 2], &(struct perf_sample_header){0})))
        name_words--;
    if (name_words && is_cpu(words[name_words - 1]))
        name_words--;
    if (name_words && parse_ids(words[name_words - 1], header))
        name_words--;
    header->thread = (struct bytes){words[0].data, 0};
    if (name_words)
        header->thread.length = (size_t)(words[name_words - 1].data - words[0].data) + words[name_words - 1].length;
    return name_words < count;
}

static void parse_after_time(struct bytes line, struct perf_sample_header *header) {
    struct bytes rest = line;
    struct bytes word = bytes_word(&rest);
    int64_t period = 0;
    struct bytes after = rest;
    bool is_frame = is_address(line.data, 2, word) && !is_event(bytes_word(&after));
    if (!is_frame && bytes_to_int(word, &period)) {
        header->period = period;
        line = rest;
        word = bytes_word(&rest);
    }
    if (is_event(word)) {
        header->event = bytes_prefix(word, word.length - 1);
        line = rest;
    }
    header->rest = bytes_trim(line);
}

/* Parses the words before EVENT, in a header that has no time. Returns false if they do not look like a header's. */
static bool parse_before_event(const struct bytes *words, size_t count, struct perf_sample_header *header) {
    if (!ends_in_period(words, count))
        return parse_thread(words, count, header);
    bytes_to_int(words[count - 1], &header->period);
    parse_thread(words, count - 1, header);
    return true;
}

bool perf_line_header(struct bytes line, struct perf_sample_header *header) {
    struct bytes words[MAX_WORDS];
    for (size_t count = 0; count < MAX_WORDS; count++) {
        struct bytes word = bytes_word(&line);
        if (!word.length)
            break;
        words[count] = word;
        if (!bytes_ends_with(word, ":"))
            continue;
        *header = empty_header;
        if (parse_time(word, &header->seconds)) {
            parse_thread(words, count, header);
            parse_after_time(line, header);
            return true;
        }
        if (is_event(word) && parse_before_event(words, count, header)) {
            header->event = bytes_prefix(word, word.length - 1);
            header->rest = bytes_trim(line);
            return true;
        }
    }
    return false;
}

void perf_line_bare_header(struct bytes line, struct perf_sample_header *header) {
    *header = empty_header;
    header->rest = perf_line_from_address(line);
    struct bytes fields = bytes_prefix(line, (size_t)(header->rest.data - line.data));
    struct bytes words[MAX_WORDS] = {0};
    size_t count = 0;
    for (struct bytes word = bytes_word(&fields); word.length && count < MAX_WORDS - 1; word = bytes_word(&fields))
        words[count++] = word;
    if (count && is_event(words[count - 1])) {
        count--;
        header->event = bytes_prefix(words[count], words[count].length - 1);
    }
    bool first_is_period = count == 1 && words[0].data + words[0].length - line.data >= PERIOD_WIDTH;
    if ((first_is_period || ends_in_period(words, count)) && bytes_to_int(words[count - 1], &header->period))
        count--;
    if (count)
        parse_thread(words, count, header);
}

/* Returns the offset of the parenthesis that matches the one at the end of `text`, or -1. Both symbols and paths may
 * contain parentheses. */
static ptrdiff_t find_opening_parenthesis(struct bytes text) {
    if (!bytes_ends_with(text, ")"))
        return -1;
    size_t depth = 0;
    for (size_t i = text.length; i-- > 0;) {
        if (text.data[i] == ')')
            depth++;
        else if (text.data[i] == '(')
            depth--;
        if (depth == 0)
            return (ptrdiff_t)i;
    }
    return -1;
}

bool perf_line_frame(struct bytes line, struct perf_frame *frame) {
    if (!bytes_to_hex(bytes_word(&line), &frame->address))
        return false;
    frame->object = bytes_of("");
    ptrdiff_t open = find_opening_parenthesis(line);
    if (open > 0 && isspace((unsigned char)line.data[open - 1])) {
        frame->object = bytes_skip(bytes_prefix(line, line.length - 1), (size_t)open + 1);
        line.length = (size_t)open;
    }
    frame->symbol = bytes_trim(line);
    return true;
}
