#include "redact/stages/record_stage.h"

struct record_stage {
    struct stage stage;
    const struct record_format *format;
    void *state;
    struct buffer pending;
    uint64_t offset; /* of `pending` in the file */
    struct stage *fallback;
};

static struct error *fall_back(struct record_stage *records) {
    records->fallback = records->format->new_fallback(records->stage.output);
    return stage_write(records->fallback, buffer_bytes(&records->pending));
}

static struct error *record_stage_write(struct stage *stage, struct bytes chunk) {
    struct record_stage *records = (struct record_stage *)stage;
    if (records->fallback)
        return stage_write(records->fallback, chunk);
    buffer_add(&records->pending, chunk);
    struct cursor in = cursor_over(buffer_bytes(&records->pending));
    if (records->offset == 0)
        records->format->read_header(records->state, &in);
    size_t parsed = records->pending.length - cursor_remaining(&in);
    bool is_valid = true;
    while (parsed < records->pending.length) {
        is_valid = records->format->mask_record(records->state, stage->output.redactor, &in, records->offset + parsed);
        if (!is_valid || in.overrun)
            break;
        parsed = records->pending.length - cursor_remaining(&in);
    }
    struct error *err = stage_emit(stage, (struct bytes){records->pending.data, parsed});
    stage_discard(&records->pending, parsed);
    records->offset += parsed;
    if (!err && (!is_valid || records->pending.length > records->format->max_record_size))
        return fall_back(records);
    return err;
}

static struct error *record_stage_finish(struct stage *stage) {
    struct record_stage *records = (struct record_stage *)stage;
    struct error *err = NULL;
    if (!records->fallback)
        err = fall_back(records);
    return err ? err : stage_finish(records->fallback);
}

static void record_stage_free(struct stage *stage) {
    struct record_stage *records = (struct record_stage *)stage;
    stage_free(records->fallback);
    records->format->free_state(records->state);
    buffer_free(&records->pending);
    free(records);
}

struct stage *record_stage_new(struct stage_output output, const struct record_format *format, void *state) {
    struct record_stage *records = xmalloc(sizeof *records);
    *records = (struct record_stage){.stage = {record_stage_write, record_stage_finish, record_stage_free, output},
                                     .format = format,
                                     .state = state};
    return &records->stage;
}
