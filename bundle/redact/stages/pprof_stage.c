/* In a profile, only strings that name no code are masked: labels and comments. Fields pass as they come until the
 * string table starts, which Go writes last; the rest is held until it is known what each string is used for. */
#include "base/interner.h"
#include "base/limit.h"
#include "formats/pprof/protobuf.h"
#include "redact/stages/stage.h"

enum pprof_stage_field {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    PERIOD_TYPE = 11,
    COMMENT = 13,
    LAST = 15
};
enum { SAMPLE_LABEL = 3, MAX_FIELD_SIZE = 4 << 20, MIN_FIELDS_TO_MATCH = 3 };

struct pprof_stage_label {
    uint64_t key, text;
};

struct pprof_stage {
    struct stage stage;
    struct buffer pending;
    size_t parsed; /* how much of that is whole fields */
    bool in_strings;
    struct interner *code; /* the positions of the strings that name functions, files and sample types */
    struct interner *labels;
    struct stage *fallback; /* takes over where the bytes stop being a profile */
};

/* For each field that is a message, one bit for each of its own fields that names a string of code. */
static const unsigned code_fields[LAST + 1] = {
    [SAMPLE_TYPE] = 1 << 1 | 1 << 2,
    [PERIOD_TYPE] = 1 << 1 | 1 << 2,
    [MAPPING] = 1 << 5 | 1 << 6,
    [FUNCTION] = 1 << 2 | 1 << 3 | 1 << 4,
};

static bool is_profile_field(const struct protobuf_field *field) {
    if (field->number == 0 || field->number > LAST)
        return false;
    bool has_body = field->number <= STRING || field->number == PERIOD_TYPE;
    return field->type == (has_body ? PROTOBUF_BYTES : PROTOBUF_VARINT) ||
           (field->number == COMMENT && field->type == PROTOBUF_BYTES);
}

static bool holds_numbers(struct bytes message) {
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number == 0 || field.number > LAST)
            return false;
    }
    return !in.overrun;
}

bool pprof_stage_matches(struct bytes head) {
    struct cursor in = cursor_over(head);
    size_t count = 0, messages = 0;
    for (struct protobuf_field field; protobuf_next(&in, &field); count++) {
        bool is_message = field.type == PROTOBUF_BYTES && field.number != STRING && field.number != COMMENT;
        if (!is_profile_field(&field) || (is_message && !holds_numbers(field.body)))
            return false;
        messages += field.type == PROTOBUF_BYTES;
    }
    return messages > 0 && count >= MIN_FIELDS_TO_MATCH;
}

static void note_label(struct pprof_stage *pprof, struct bytes message) {
    struct pprof_stage_label label = {0};
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number == 1 || field.number == 2)
            *(field.number == 1 ? &label.key : &label.text) = field.value;
    }
    if (label.text)
        interner_add(pprof->labels, KEY_OF(label));
}

static void note_uses(struct pprof_stage *pprof, const struct protobuf_field *outer) {
    if (outer->number != SAMPLE && !code_fields[outer->number])
        return;
    struct cursor in = cursor_over(outer->body);
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (outer->number == SAMPLE && field.number == SAMPLE_LABEL)
            note_label(pprof, field.body);
        else if (field.number <= LAST && code_fields[outer->number] >> field.number & 1)
            interner_add(pprof->code, KEY_OF(field.value));
    }
}

static bool names_code(const struct pprof_stage *pprof, uint64_t position) {
    return interner_find(pprof->code, KEY_OF(position)) != INTERNER_NOT_FOUND;
}

static void mask_strings(struct pprof_stage *pprof) {
    AUTO_VEC(struct bytes) strings = {0};
    struct cursor in = cursor_over((struct bytes){pprof->pending.data, pprof->parsed});
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (field.number == STRING)
            vec_push(&strings, field.body);
    }
    in = cursor_over(bytes_skip(buffer_bytes(&pprof->pending), pprof->parsed));
    if (cursor_varint(&in) == (STRING << 3 | PROTOBUF_BYTES) && cursor_varint(&in) > cursor_remaining(&in))
        vec_push(&strings, cursor_bytes(&in, cursor_remaining(&in))); /* the file ends inside it */
    struct redactor *redactor = pprof->stage.output.redactor;
    AUTO_FREE bool *is_label = xcalloc(strings.count + 1, sizeof *is_label);
    for (uint32_t id = 0; id < interner_count(pprof->labels); id++) {
        const struct pprof_stage_label *label = (const void *)interner_key(pprof->labels, id).data;
        if (label->key >= strings.count || label->text >= strings.count || names_code(pprof, label->text))
            continue;
        struct bytes text = strings.items[label->text];
        redact_label(redactor, strings.items[label->key], (char *)text.data, text.length);
        is_label[label->text] = true;
    }
    for (size_t i = 0; i < strings.count; i++) {
        if (!is_label[i] && !names_code(pprof, i))
            text_stage_mask(redactor, (char *)strings.items[i].data, strings.items[i].length);
    }
}

/* Passes on the whole fields, and leaves the rest, which is cut off or no profile, to be searched as any binary. */
static struct error *fall_back(struct pprof_stage *pprof) {
    mask_strings(pprof);
    pprof->fallback = binary_stage_new(pprof->stage.output);
    struct bytes held = buffer_bytes(&pprof->pending);
    struct error *err = stage_emit(&pprof->stage, bytes_prefix(held, pprof->parsed));
    return err ? err : pprof->fallback->write(pprof->fallback, bytes_skip(held, pprof->parsed));
}

static struct error *pprof_write(struct stage *stage, struct bytes chunk) {
    struct pprof_stage *pprof = (struct pprof_stage *)stage;
    if (pprof->fallback)
        return pprof->fallback->write(pprof->fallback, chunk);
    if (pprof->pending.length + chunk.length > limit_value(LIMIT_PROFILE_SIZE))
        return limit_error(LIMIT_PROFILE_SIZE, "the profile's strings are too large");
    buffer_add(&pprof->pending, chunk);
    struct cursor in = cursor_over(bytes_skip(buffer_bytes(&pprof->pending), pprof->parsed));
    size_t passing = 0;
    for (struct protobuf_field field; protobuf_next(&in, &field);) {
        if (!is_profile_field(&field))
            return fall_back(pprof);
        note_uses(pprof, &field);
        pprof->in_strings |= field.number == STRING;
        pprof->parsed = pprof->pending.length - cursor_remaining(&in);
        passing = pprof->in_strings ? passing : pprof->parsed;
    }
    if (pprof->pending.length - pprof->parsed > MAX_FIELD_SIZE)
        return fall_back(pprof);
    struct error *err = stage_emit(stage, (struct bytes){pprof->pending.data, passing});
    stage_discard(&pprof->pending, passing);
    pprof->parsed -= passing;
    return err;
}

static struct error *pprof_finish(struct stage *stage) {
    struct pprof_stage *pprof = (struct pprof_stage *)stage;
    struct error *err = pprof->fallback ? NULL : fall_back(pprof);
    return err ? err : pprof->fallback->finish(pprof->fallback);
}

static void pprof_free(struct stage *stage) {
    struct pprof_stage *pprof = (struct pprof_stage *)stage;
    stage_free(pprof->fallback);
    interner_free(pprof->code);
    interner_free(pprof->labels);
    buffer_free(&pprof->pending);
    free(pprof);
}

struct stage *pprof_stage_new(struct stage_output output) {
    struct pprof_stage *pprof = xcalloc(1, sizeof *pprof);
    pprof->stage = (struct stage){pprof_write, pprof_finish, pprof_free, output};
    pprof->code = interner_new();
    pprof->labels = interner_new();
    return &pprof->stage;
}
