#include "formats/record/json_record.h"

#include "base/timestamp.h"
#include "formats/common/json_stream.h"
#include "formats/common/unknown_format.h"

static int json_record_bid(struct bytes head) {
    if (json_stream_first_key(head).length)
        return BID_WEAK + 1;
    struct bytes text = bytes_trim(head);
    struct bytes items = text;
    if (head.length == FORMAT_HEAD_BYTES)
        return bytes_consume(&items, "[") && bytes_starts_with(bytes_trim(items), "\"") ? BID_WEAK : BID_NO;
    const char *end = NULL;
    AUTO(cJSON) whole = cJSON_ParseWithLengthOpts(text.data, text.length, &end, false);
    return whole && !cJSON_IsNumber(whole) && end == text.data + text.length ? BID_WEAK : BID_NO;
}

static int64_t record_time(const cJSON *document) {
    const char *text = json_text(document, "timestamp");
    text = text ? text : json_text(document, "time");
    int64_t time = 0;
    return text && timestamp_parse(bytes_of(text), &time) ? time : 0;
}

void json_record_add(struct sink *sink, cJSON *document) {
    struct bytes name = bytes_base_name(bytes_of(sink->file));
    name = bytes_prefix(name, name.length - (bytes_ends_with(name, ".gz") ? strlen(".gz") : 0));
    name = bytes_prefix(name, (size_t)bytes_find_last(name, '.'));
    vec_push(&sink->evidence->records, (struct record){pool_string(sink->pool, pool_add_string(sink->pool, name)),
                                                       sink->file, record_time(document), document});
}

/* Tools save the server's refusal, or null, in place of what they could not fetch. */
static const char *describe_failed_capture(struct arena *arena, const cJSON *document) {
    static const char *const places[] = {"Error", "error", "errors.0"};
    if (cJSON_IsNull(document))
        return "it holds only null, which a failed capture leaves";
    for (size_t i = 0; i < COUNT_OF(places) && document->child && !document->child->next; i++)
        if (json_text(document, places[i]))
            return arena_printf(arena, "it holds only the error %s",
                                unknown_format_quote(arena, bytes_of(json_text(document, places[i]))));
    return NULL;
}

static void add_values(struct sink *sink, cJSON *list, bool array) {
    bool timed = list->child != NULL;
    for (const cJSON *value = list->child; value; value = value->next)
        timed = timed && record_time(value);
    bool single = !array && list->child && !list->child->next;
    if (single && (sink->note = describe_failed_capture(pool_arena(sink->pool), list->child))) {
        cJSON_Delete(list);
    } else if (timed || single) {
        while (list->child)
            json_record_add(sink, cJSON_DetachItemViaPointer(list, list->child));
        cJSON_Delete(list);
    } else {
        json_record_add(sink, list);
    }
}

static struct error *json_record_read(struct stream *in, struct sink *sink) {
    struct json_stream values = {.in = in, .limit = LIMIT_JSON_SIZE};
    AUTO(cJSON) list = alloc_check(cJSON_CreateArray());
    for (cJSON *value; !values.over_limit && (value = json_stream_next(&values));) {
        cJSON_AddItemToArray(list, value);
        values.over_limit = stream_offset(in) > limit_value(LIMIT_JSON_SIZE);
    }
    struct error *err = json_stream_error(&values);
    /* A large cluster's lists are no damage, and no rule needs them. */
    if (values.over_limit && values.limit == LIMIT_JSON_SIZE) {
        sink->note = arena_copy(pool_arena(sink->pool), bytes_of(error_message(err)));
        error_free(err);
        return NULL;
    }
    if (list->child || !err)
        add_values(sink, TAKE(list), values.in_array);
    return err;
}

const struct format json_record_format = {
    .name = "JSON",
    .bid = json_record_bid,
    .read = json_record_read,
    .shapes = SHAPE_RECORDS,
};
