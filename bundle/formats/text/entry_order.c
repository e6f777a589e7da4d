#include "formats/text/entry_order.h"

#include "base/interner.h"

struct order_votes {
    size_t forward, backward;
};

/* The latest line of one source. */
struct order_previous_lines {
    const struct window_entry *line;
    const struct window_entry *stack_line; /* or the fatal line before a stack */
    int64_t time;
};

struct order_statistics {
    struct order_votes times;
    struct order_votes stacks;      /* by pairs of lines in a stack's start */
    struct order_votes tied_stacks; /* those of them that have the same time, or none */
    bool has_timed_ties;
};

static int64_t entry_time(const struct window_entry *entry) {
    return entry->export_time ? entry->export_time : entry->prefix.time;
}

static void add_vote(struct order_votes *votes, bool forward) {
    if (forward)
        votes->forward++;
    else
        votes->backward++;
}

/* Counts two lines of a stack that are in their original order (`forward`), or reversed. */
static void count_vote(struct order_statistics *stats, const struct window_entry *first,
                       const struct window_entry *second, bool forward) {
    bool both_timed = entry_time(first) && entry_time(second);
    add_vote(&stats->stacks, forward);
    if (both_timed && entry_time(first) != entry_time(second))
        return;
    add_vote(&stats->tied_stacks, forward);
    if (both_timed)
        stats->has_timed_ties = true;
}

/* Go writes a panic, a header and a call, in that order. */
static bool comes_just_before(const struct window_entry *first, const struct window_entry *second) {
    if (first->kind == STACK_LINE_HEADER)
        return second->kind == STACK_LINE_CALL;
    return !first->kind && first->level == LOG_FATAL && second->kind == STACK_LINE_HEADER;
}

/* Votes on the start of a Go stack, and on the first line of an exception or a Java thread, which precedes
 * its frames. */
static void vote_on_stack(struct order_statistics *stats, const struct entry_window *window,
                          const struct order_previous_lines *previous, const struct window_entry *entry) {
    const struct window_entry *before = previous->stack_line;
    if (before && comes_just_before(before, entry))
        count_vote(stats, before, entry, true);
    else if (before && comes_just_before(entry, before))
        count_vote(stats, before, entry, false);

    before = previous->line;
    if (!before || (before->kind == STACK_LINE_FRAME) == (entry->kind == STACK_LINE_FRAME))
        return;
    bool forward = entry->kind == STACK_LINE_FRAME;
    if (stack_line_precedes_frames(entry_window_text(window, forward ? before->body : entry->body)))
        count_vote(stats, before, entry, forward);
}

static struct order_statistics collect_statistics(const struct entry_window *window) {
    struct order_statistics stats = {0};
    AUTO(interner) ids = interner_new();
    AUTO_VEC(struct order_previous_lines) sources = {0};
    vec_extend(&sources, 1);
    AUTO_BUFFER name = {0};
    vec_each(entry, &window->entries) {
        struct order_previous_lines *previous = sources.items;
        if (entry->envelope_source.length || entry->prefix.source.length) {
            entry_window_source(window, entry, &name);
            previous = vec_at(&sources, interner_add(ids, buffer_bytes(&name)) + 1);
        }
        int64_t time = entry_time(entry);
        if (time && previous->time && time != previous->time)
            add_vote(&stats.times, time > previous->time);
        vote_on_stack(&stats, window, previous, entry);
        if (time)
            previous->time = time;
        previous->line = entry;
        if (entry->kind || entry->level == LOG_FATAL)
            previous->stack_line = entry;
    }
    return stats;
}

enum entry_order entry_order_detect(const struct entry_window *window) {
    struct order_statistics stats = collect_statistics(window);
    if (stats.tied_stacks.backward > stats.tied_stacks.forward && stats.stacks.backward > stats.stacks.forward)
        return ENTRY_ORDER_LINES_REVERSED;
    size_t forward_across_times = stats.stacks.forward - stats.tied_stacks.forward;
    size_t backward_across_times = stats.stacks.backward - stats.tied_stacks.backward;
    bool stacks_disagree = stats.times.forward && forward_across_times > backward_across_times;
    if (stats.times.backward <= 2 * stats.times.forward || stacks_disagree)
        return ENTRY_ORDER_OLDEST_FIRST;
    return stats.has_timed_ties ? ENTRY_ORDER_TIMES_REVERSED : ENTRY_ORDER_ENTRIES_REVERSED;
}

static void reverse(struct window_entry *entries, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        struct window_entry first = entries[i];
        entries[i] = entries[count - 1 - i];
        entries[count - 1 - i] = first;
    }
}

/* First reverses each group of lines that is already in the right order, and then the whole window. */
void entry_order_restore(struct entry_window *window, enum entry_order order) {
    if (order == ENTRY_ORDER_OLDEST_FIRST)
        return;
    struct window_entry *entries = window->entries.items;
    size_t count = window->entries.count;
    for (size_t start = 0, end = 0; order != ENTRY_ORDER_LINES_REVERSED && start < count; start = end) {
        for (end = start + 1; end < count; end++) {
            int64_t time = entry_time(&entries[end]);
            if (time && (order == ENTRY_ORDER_ENTRIES_REVERSED || time != entry_time(&entries[start])))
                break;
        }
        reverse(entries + start, end - start);
    }
    reverse(entries, count);
}
