#include "formats/common/event_builder.h"

#include "base/limit.h"
#include "formats/common/profile_text.h"
#include "model/log_pattern.h"

static void add_truncated(struct buffer *buffer, struct bytes text) {
    size_t room = EVENT_BUILDER_MAX_TEXT - MIN(buffer->length, EVENT_BUILDER_MAX_TEXT);
    text = bytes_trim(text);
    if (text.length <= room) {
        buffer_add(buffer, text);
        return;
    }
    while (room && ((uint8_t)text.data[room] & 0xc0) == 0x80) /* inside a UTF-8 character */
        room--;
    buffer_add(buffer, bytes_prefix(text, room));
    buffer_add_text(buffer, "...");
}

void event_builder_start(struct event_builder *draft, enum event_kind kind, const char *runtime, struct bytes message,
                         int64_t time) {
    draft->is_open = true;
    draft->event = (struct event){.kind = kind, .runtime = runtime, .time = time, .last_time = time, .count = 1};
    draft->frames.count = 0;
    buffer_set_length(&draft->message, 0);
    buffer_set_length(&draft->detail, 0);
    buffer_set_length(&draft->process, 0);
    add_truncated(&draft->message, message);
}

void event_builder_add_detail(struct event_builder *draft, struct bytes detail) {
    if (!detail.length || draft->detail.length >= EVENT_BUILDER_MAX_TEXT)
        return;
    if (draft->detail.length)
        buffer_add_text(&draft->detail, "; ");
    add_truncated(&draft->detail, detail);
}

void event_builder_add_frame(struct event_builder *draft, struct pool *pool, struct bytes function,
                             struct bytes place) {
    if (!limit_has_room(LIMIT_STACK_DEPTH, draft->frames.count))
        return;
    struct frame frame = {.function = pool_add_function(pool, function)};
    profile_text_parse_location(pool, place, &frame);
    vec_push(&draft->frames, pool_add_frame(pool, frame));
}

stack_id event_builder_take_stack(struct event_builder *draft, struct pool *pool) {
    stack_id stack = draft->frames.count ? pool_add_stack(pool, draft->frames.items, draft->frames.count) : 0;
    draft->frames.count = 0;
    return stack;
}

static const char *intern_or_null(struct pool *pool, struct bytes text) {
    return text.length ? pool_string(pool, pool_add_string(pool, text)) : NULL;
}

/* The kernel's events differ by their victim. Others are the same bug in whichever pod they happen. */
static void make_pattern(const struct event_builder *draft, struct buffer *pattern) {
    log_pattern_add_message(pattern, buffer_bytes(&draft->message));
    if (draft->process.length)
        buffer_printf(pattern, " %s", buffer_text(&draft->process));
}

void event_builder_commit(struct event_builder *draft, struct sink *sink) {
    if (!draft->is_open)
        return;
    draft->is_open = false;
    struct event *event = &draft->event;
    if (draft->frames.count)
        event->stack = event_builder_take_stack(draft, sink->pool);
    AUTO_BUFFER pattern = {0};
    make_pattern(draft, &pattern);
    size_t of_its_kind = 0;
    vec_each(known, &sink->evidence->events) {
        if (known->kind != event->kind)
            continue;
        of_its_kind++;
        if (known->stack == event->stack && known->other_stack == event->other_stack &&
            strcmp(known->pattern, buffer_text(&pattern)) == 0) {
            event_merge(known, event);
            return;
        }
    }
    if (!limit_has_room(LIMIT_EVENTS, of_its_kind))
        return;
    const char *process = draft->process.length ? buffer_text(&draft->process) : sink->process.source;
    event->message = pool_string(sink->pool, pool_add_string(sink->pool, buffer_bytes(&draft->message)));
    event->pattern = pool_string(sink->pool, pool_add_string(sink->pool, buffer_bytes(&pattern)));
    event->detail = intern_or_null(sink->pool, buffer_bytes(&draft->detail));
    event->process = process ? intern_or_null(sink->pool, bytes_of(process)) : NULL;
    event->file = sink->file;
    vec_push(&sink->evidence->events, *event);
}

void event_builder_free(struct event_builder *draft) {
    buffer_free(&draft->message);
    buffer_free(&draft->detail);
    buffer_free(&draft->process);
    vec_free(&draft->frames);
}
