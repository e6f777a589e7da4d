#include "formats/text/order.h"

#include "base/interner.h"

struct votes {
    size_t forward, backward;
};

/* The latest line of one source. */
struct previous {
    const struct window_entry *line;
    const struct window_entry *stack_line; /* or the fatal line before a stack */
    int64_t time;
};

struct survey {
    struct votes times;
    struct votes stacks;      /* by pairs of lines in a stack's start */
    struct votes tied_stacks; /* those of them that have the same time, or none */
    bool has_timed_ties;
};

static int64_t time_of(const struct window_entry *entry) {
    return entry->export_time ? entry->export_time : entry->prefix.time;
}

static void vote(struct survey *survey, const struct window_entry *first, const struct window_entry *second,
                 bool forward) {
    bool tied = time_of(first) == time_of(second) || !time_of(first) || !time_of(second);
    ++*(forward ? &survey->stacks.forward : &survey->stacks.backward);
    if (tied)
        ++*(forward ? &survey->tied_stacks.forward : &survey->tied_stacks.backward);
    survey->has_timed_ties |= tied && time_of(first) && time_of(second);
}

/* Go writes a panic, a header and a call, in that order. */
static bool comes_just_before(const struct window_entry *first, const struct window_entry *second) {
    if (first->kind == STACK_LINE_HEADER)
        return second->kind == STACK_LINE_CALL;
    return !first->kind && first->level == LOG_FATAL && second->kind == STACK_LINE_HEADER;
}

/* An exception or a thread stands before its frames. */
static void vote_on_stack(struct survey *survey, const struct window *window, const struct previous *previous,
                          const struct window_entry *entry) {
    const struct window_entry *before = previous->stack_line;
    if (before && comes_just_before(before, entry))
        vote(survey, before, entry, true);
    else if (before && comes_just_before(entry, before))
        vote(survey, before, entry, false);

    before = previous->line;
    if (!before || (before->kind == STACK_LINE_FRAME) == (entry->kind == STACK_LINE_FRAME))
        return;
    bool forward = entry->kind == STACK_LINE_FRAME;
    if (stack_line_heads_frames(window_text(window, forward ? before->body : entry->body)))
        vote(survey, before, entry, forward);
}

static struct survey survey_of(const struct window *window) {
    struct survey survey = {0};
    AUTO(interner) ids = interner_new();
    AUTO_VEC(struct previous) sources = {0};
    vec_extend(&sources, 1);
    AUTO_BUFFER name = {0};
    vec_each(entry, &window->entries) {
        struct previous *previous = sources.items;
        if (entry->wrapper_source.length || entry->prefix.source.length) {
            window_source(window, entry, &name);
            previous = vec_at(&sources, interner_add(ids, buffer_bytes(&name)) + 1);
        }
        int64_t time = time_of(entry);
        if (time && previous->time) {
            survey.times.forward += time > previous->time;
            survey.times.backward += time < previous->time;
        }
        vote_on_stack(&survey, window, previous, entry);
        previous->time = time ? time : previous->time;
        previous->line = entry;
        if (entry->kind || entry->level == LOG_FATAL)
            previous->stack_line = entry;
    }
    return survey;
}

enum order order_detect(const struct window *window) {
    struct survey survey = survey_of(window);
    if (survey.tied_stacks.backward > survey.tied_stacks.forward && survey.stacks.backward > survey.stacks.forward)
        return ORDER_LINES_REVERSED;
    size_t forward_across_times = survey.stacks.forward - survey.tied_stacks.forward;
    size_t backward_across_times = survey.stacks.backward - survey.tied_stacks.backward;
    bool stacks_disagree = survey.times.forward && forward_across_times > backward_across_times;
    if (survey.times.backward <= 2 * survey.times.forward || stacks_disagree)
        return ORDER_OLDEST_FIRST;
    return survey.has_timed_ties ? ORDER_TIMES_REVERSED : ORDER_ENTRIES_REVERSED;
}

static void reverse(struct window_entry *entries, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        struct window_entry first = entries[i];
        entries[i] = entries[count - 1 - i];
        entries[count - 1 - i] = first;
    }
}

/* Reverses each group of lines that is in the right order already, and then the whole. */
void order_restore(struct window *window, enum order order) {
    if (order == ORDER_OLDEST_FIRST)
        return;
    struct window_entry *entries = window->entries.items;
    size_t count = window->entries.count;
    for (size_t start = 0, end = 0; order != ORDER_LINES_REVERSED && start < count; start = end) {
        for (end = start + 1; end < count; end++) {
            int64_t time = time_of(&entries[end]);
            if (time && (order == ORDER_ENTRIES_REVERSED || time != time_of(&entries[start])))
                break;
        }
        reverse(entries + start, end - start);
    }
    reverse(entries, count);
}
