/* The entries of a text file that have been read and not yet passed on. An entry's prefix and the order of the file
 * show only in the stack frames near it, which may come later. */
#pragma once

#include "base/vec.h"
#include "formats/log/log_parser.h"
#include "formats/log/stack_line.h"
#include "formats/text/prefix.h"

/* A part of the window's text. */
struct span {
    size_t offset, length;
};

struct window_entry {
    struct span body; /* followed by a NUL */
    struct span message, whole;
    struct span wrapper_source;
    int64_t time, export_time; /* 0: it has none */
    enum log_level level;
    enum stack_line kind;
    size_t frame_start;         /* in the body, where it is a call or a frame */
    bool formed;                /* as a log's entry is */
    struct prefix_match prefix; /* set by window_find_prefixes */
};

struct window {
    struct buffer text;
    VEC(struct window_entry) entries;
    struct prefixes *prefixes;
    bool keeps_whole;
};

static inline struct bytes window_text(const struct window *window, struct span span) {
    return (struct bytes){window->text.data + span.offset, span.length};
}

static inline size_t window_size(const struct window *window) {
    return window->text.length + window->entries.count * sizeof(struct window_entry);
}

void window_add(struct window *window, const struct log_line *line, const struct log_wrapping *wrapping, bool formed);

/* Learns from the frames in the window, and sets each entry's prefix. */
void window_find_prefixes(struct window *window);

/* Sets `name` to the pod, stream or process that wrote the entry, as its wrapper and its prefix name it. */
void window_source(const struct window *window, const struct window_entry *entry, struct buffer *name);

/* Removes the first `count` entries. They must still be in the order in which they were added, unless all go. */
void window_drop(struct window *window, size_t count);

void window_free(struct window *window);
