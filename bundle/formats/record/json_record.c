#include "formats/record/json_record.h"

#include "base/timestamp.h"
#include "formats/common/json_stream.h"
#include "formats/common/unknown_format.h"

static int json_record_bid(struct bytes head) {
    if (json_stream_first_key(head).length)
        return BID_WEAK + 1;
    struct bytes text = bytes_trim(head);
    if (head.length == FORMAT_HEAD_BYTES) {
        bool is_string_array = bytes_consume(&text, "[") && bytes_starts_with(bytes_trim(text), "\"");
        return is_string_array ? BID_WEAK : BID_NO;
    }
    const char *end = NULL;
    AUTO(cJSON) document = cJSON_ParseWithLengthOpts(text.data, text.length, &end, false);
    if (!document || cJSON_IsNumber(document) || end != text.data + text.length)
        return BID_NO;
    return BID_WEAK;
}

/* Returns 0 if the document has no time. */
static int64_t record_time(const cJSON *document) {
    const char *text = json_text(document, "timestamp");
    if (!text)
        text = json_text(document, "time");
    int64_t time = 0;
    if (!text || !timestamp_parse(bytes_of(text), &time))
        return 0;
    return time;
}

void json_record_add(struct sink *sink, cJSON *document) {
    struct bytes name = bytes_base_name(bytes_of(sink->file));
    if (bytes_ends_with(name, ".gz"))
        name.length -= strlen(".gz");
    ptrdiff_t dot = bytes_find_last(name, '.');
    if (dot >= 0)
        name.length = (size_t)dot;
    vec_push(&sink->evidence->records, (struct record){pool_string(sink->pool, pool_add_string(sink->pool, name)),
                                                       sink->file, record_time(document), document});
}

/* When a request fails, debug tools save the server's error, or null. Returns NULL for any other document. */
static const char *describe_failed_capture(struct arena *arena, const cJSON *document) {
    static const char *const error_paths[] = {"Error", "error", "errors.0"};
    if (cJSON_IsNull(document))
        return "it holds only null, which a failed capture leaves";
    if (!document->child || document->child->next)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(error_paths); i++) {
        const char *message = json_text(document, error_paths[i]);
        if (message)
            return arena_printf(arena, "it holds only the error %s", unknown_format_quote(arena, bytes_of(message)));
    }
    return NULL;
}

/* Takes ownership of `list`, which holds the file's values. `is_array` says that the file was one array. */
static void add_values(struct sink *sink, cJSON *list, bool is_array) {
    bool all_have_times = list->child != NULL;
    for (const cJSON *value = list->child; value; value = value->next)
        all_have_times = all_have_times && record_time(value);
    bool is_single = !is_array && list->child && !list->child->next;
    if (!all_have_times && !is_single) {
        json_record_add(sink, list);
        return;
    }
    const char *failure = NULL;
    if (is_single)
        failure = describe_failed_capture(pool_arena(sink->pool), list->child);
    if (failure)
        sink->note = failure;
    while (!failure && list->child)
        json_record_add(sink, cJSON_DetachItemViaPointer(list, list->child));
    cJSON_Delete(list);
}

static struct error *json_record_read(struct stream *in, struct sink *sink) {
    struct json_stream json = {.in = in, .limit = LIMIT_JSON_SIZE};
    AUTO(cJSON) list = alloc_check(cJSON_CreateArray());
    while (!json.over_limit) {
        cJSON *value = json_stream_next(&json, NULL);
        if (!value)
            break;
        cJSON_AddItemToArray(list, value);
        json.over_limit = stream_offset(in) > limit_value(LIMIT_JSON_SIZE);
    }
    struct error *err = json_stream_error(&json);
    /* A large cluster has lists this long. That is not an error, and no rule needs them. */
    if (json.over_limit && json.limit == LIMIT_JSON_SIZE) {
        sink->note = arena_copy(pool_arena(sink->pool), bytes_of(error_message(err)));
        error_free(err);
        return NULL;
    }
    if (list->child || !err)
        add_values(sink, TAKE(list), json.in_array);
    return err;
}

const struct format json_record_format = {
    .name = "JSON",
    .bid = json_record_bid,
    .read = json_record_read,
    .shapes = SHAPE_RECORDS,
};
