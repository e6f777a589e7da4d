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

void event_builder_start(struct event_builder *builder, enum event_kind kind, const char *runtime, struct bytes message,
                         int64_t time) {
    builder->is_open = true;
    builder->event = (struct event){.kind = kind, .runtime = runtime, .time = time, .last_time = time, .count = 1};
    builder->frames.count = 0;
    buffer_set_length(&builder->message, 0);
    buffer_set_length(&builder->detail, 0);
    buffer_set_length(&builder->process, 0);
    add_truncated(&builder->message, message);
}

void event_builder_add_detail(struct event_builder *builder, struct bytes detail) {
    if (!detail.length || builder->detail.length >= EVENT_BUILDER_MAX_TEXT)
        return;
    if (builder->detail.length)
        buffer_add_text(&builder->detail, "; ");
    add_truncated(&builder->detail, detail);
}

void event_builder_add_frame(struct event_builder *builder, struct pool *pool, struct bytes function,
                             struct bytes location) {
    if (!limit_has_room(LIMIT_STACK_DEPTH, builder->frames.count))
        return;
    struct frame frame = {.function = pool_add_function(pool, function)};
    profile_text_parse_location(pool, location, &frame);
    vec_push(&builder->frames, pool_add_frame(pool, frame));
}

stack_id event_builder_take_stack(struct event_builder *builder, struct pool *pool) {
    if (!builder->frames.count)
        return 0;
    stack_id stack = pool_add_stack(pool, builder->frames.items, builder->frames.count);
    builder->frames.count = 0;
    return stack;
}

static const char *intern_or_null(struct pool *pool, struct bytes text) {
    return text.length ? pool_string(pool, pool_add_string(pool, text)) : NULL;
}

/* Events with the same pattern are merged. The kernel's events differ by their victim. Any other event is the same bug
 * in whichever pod it happens. */
static void make_pattern(const struct event_builder *builder, struct buffer *pattern) {
    log_pattern_add_message(pattern, buffer_bytes(&builder->message));
    if (builder->process.length)
        buffer_printf(pattern, " %s", buffer_text(&builder->process));
}

void event_builder_commit(struct event_builder *builder, struct sink *sink) {
    if (!builder->is_open)
        return;
    builder->is_open = false;
    struct event *event = &builder->event;
    if (builder->frames.count)
        event->stack = event_builder_take_stack(builder, sink->pool);
    AUTO_BUFFER pattern = {0};
    make_pattern(builder, &pattern);
    size_t same_kind_count = 0;
    vec_each(known, &sink->evidence->events) {
        if (known->kind != event->kind)
            continue;
        same_kind_count++;
        if (known->stack == event->stack && known->other_stack == event->other_stack &&
            strcmp(known->pattern, buffer_text(&pattern)) == 0) {
            event_merge(known, event);
            return;
        }
    }
    if (!limit_has_room(LIMIT_EVENTS, same_kind_count))
        return;
    const char *process = builder->process.length ? buffer_text(&builder->process) : sink->process.source;
    event->message = pool_string(sink->pool, pool_add_string(sink->pool, buffer_bytes(&builder->message)));
    event->pattern = pool_string(sink->pool, pool_add_string(sink->pool, buffer_bytes(&pattern)));
    event->detail = intern_or_null(sink->pool, buffer_bytes(&builder->detail));
    if (process)
        event->process = intern_or_null(sink->pool, bytes_of(process));
    event->file = sink->file;
    vec_push(&sink->evidence->events, *event);
}

void event_builder_free(struct event_builder *builder) {
    buffer_free(&builder->message);
    buffer_free(&builder->detail);
    buffer_free(&builder->process);
    vec_free(&builder->frames);
}
