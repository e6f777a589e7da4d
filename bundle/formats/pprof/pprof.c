/* How a pprof file is known, and its row in the table of formats. */
#include "formats/pprof/pprof_decoder.h"
#include "io/encoding.h"

/* Whether a field could belong to a Profile, judging a message by its first field, which is a small number's. */
static bool is_plausible(const struct protobuf_field *field) {
    if (field->number == 0 || field->number > DOC_URL)
        return false;
    bool holds_message = field->number < STRING || field->number == PERIOD_TYPE;
    if (!holds_message)
        return field->number == COMMENT || (field->type == PROTOBUF_BYTES) == (field->number == STRING);
    struct cursor in = cursor_over(field->body);
    struct protobuf_field first = {.number = 1};
    protobuf_next(&in, &first);
    return field->type == PROTOBUF_BYTES && !in.overrun && first.number >= 1 && first.number <= 10;
}

/* The format has no magic number, so it is known by several plausible fields in a row. */
static int pprof_bid(struct bytes head) {
    enum { ENOUGH = 3, PLENTY = 16 };
    if (encoding_is_text(head)) /* a profile has small numbers, which are control characters */
        return BID_NO;
    struct cursor in = cursor_over(head);
    size_t fields = 0;
    size_t messages = 0;
    for (struct protobuf_field field; fields < PLENTY && protobuf_next(&in, &field); fields++) {
        if (field.number > DOC_URL && messages) /* a later version's, or a producer's own */
            continue;
        if (!is_plausible(&field))
            return BID_NO;
        messages += field.type == PROTOBUF_BYTES;
    }
    /* One deep sample can fill all that is shown. */
    bool filled = in.overrun && head.length == FORMAT_HEAD_BYTES;
    if ((fields < ENOUGH && !filled) || messages == 0)
        return BID_NO;
    return in.overrun ? BID_WEAK : BID_CERTAIN;
}

static struct error *pprof_read_into(struct stream *in, struct sink *sink) {
    struct profile *profile = NULL;
    struct error *err = pprof_decoder_read(in, sink->pool, sink->totals_only, &profile);
    if (profile)
        sink_add_profile(sink, profile);
    return err;
}

const struct format pprof_format = {.name = "pprof", .bid = pprof_bid, .read = pprof_read_into};
