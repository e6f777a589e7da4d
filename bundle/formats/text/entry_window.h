/* A buffer of entries that have been read but not yet processed. It is needed because an entry's prefix, and the order
 * of the file, can be learned only from the stack frames near it, and those may come later. */
#pragma once

#include "base/vec.h"
#include "formats/log/log_parser.h"
#include "formats/log/stack_line.h"
#include "formats/text/line_prefixes.h"

/* A part of the window's text. */
struct window_span {
    size_t offset, length;
};

struct window_entry {
    struct window_span body; /* followed by a NUL */
    struct window_span message, whole;
    struct window_span envelope_source;
    int64_t time, export_time; /* 0: it has none */
    enum log_level level;
    enum stack_line_kind kind;
    size_t frame_start;              /* in the body, where it is a call or a frame */
    bool is_log_like;                /* as log_parser_line judged it */
    struct line_prefix_match prefix; /* set by entry_window_find_prefixes */
};

struct entry_window {
    struct buffer text;
    VEC(struct window_entry) entries;
    struct line_prefixes *prefixes;
    bool keeps_whole;
};

static inline struct bytes entry_window_text(const struct entry_window *window, struct window_span span) {
    return (struct bytes){window->text.data + span.offset, span.length};
}

static inline size_t entry_window_size(const struct entry_window *window) {
    return window->text.length + window->entries.count * sizeof(struct window_entry);
}

void entry_window_add(struct entry_window *window, const struct log_line *line, const struct log_envelope *envelope,
                      bool is_log_like);

/* Learns from the frames in the window, and sets each entry's prefix. */
void entry_window_find_prefixes(struct entry_window *window);

/* Sets `name` to the pod, stream or process that wrote the entry, from its envelope and its prefix. */
void entry_window_source(const struct entry_window *window, const struct window_entry *entry, struct buffer *name);

/* Removes the first `count` entries. Unless that is all of them, the window must not have been reordered. */
void entry_window_drop(struct entry_window *window, size_t count);

void entry_window_free(struct entry_window *window);
