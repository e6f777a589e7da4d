/* Redacts a pprof profile. Only labels and comments are masked; function names, file names and sample types are kept.
 *
 * Fields are written out as they arrive, until the string table starts, which Go writes last. From there on they are
 * buffered until the end, when the use of every string is known. */
#include "base/interner.h"
#include "base/limit.h"
#include "formats/pprof/protobuf.h"
#include "redact/stages/quoted_string.h"
#include "redact/stages/stage.h"

/* The fields of profile.proto's Profile message. */
enum pprof_stage_field {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    PERIOD_TYPE = 11,
    COMMENT = 13,
    MAX_FIELD_NUMBER = 15
};

enum { SAMPLE_LABEL = 3, LABEL_KEY = 1, LABEL_TEXT = 2 };

enum { MAX_FIELD_SIZE = 4 << 20, MIN_FIELDS_TO_MATCH = 3 };

/* Two indexes into the string table. */
struct pprof_stage_label {
    uint64_t key, text;
};

struct pprof_stage {
    struct stage stage;
    struct buffer pending;
    size_t parsed;           /* how many of those bytes are complete fields */
    bool in_strings;         /* the string table has started */
    struct interner *code;   /* the indexes of the strings that name functions, files and sample types */
    struct interner *labels; /* the distinct labels */
    struct stage *fallback;  /* takes over at the first byte that is not part of a profile */
};

/* For each message, a bit set of those of its fields that refer to a name of code. */
static const unsigned code_fields[MAX_FIELD_NUMBER + 1] = {
    [SAMPLE_TYPE] = 1 << 1 | 1 << 2,       /* type, unit */
    [PERIOD_TYPE] = 1 << 1 | 1 << 2,       /* type, unit */
    [MAPPING] = 1 << 5 | 1 << 6,           /* filename, build_id */
    [FUNCTION] = 1 << 2 | 1 << 3 | 1 << 4, /* name, system_name, filename */
};

static bool is_profile_field(const struct protobuf_field *field) {
    if (field->number == 0 || field->number > MAX_FIELD_NUMBER)
        return false;
    if (field->number <= STRING || field->number == PERIOD_TYPE)
        return field->type == PROTOBUF_BYTES;
    if (field->number == COMMENT && field->type == PROTOBUF_BYTES) /* packed */
        return true;
    return field->type == PROTOBUF_VARINT;
}

static bool is_valid_message(struct bytes message) {
    struct cursor in = cursor_over(message);
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        if (field.number == 0 || field.number > MAX_FIELD_NUMBER)
            return false;
    }
    return !in.overrun;
}

/* Protobuf has no magic number, so the first fields must all be plausible. */
bool pprof_stage_matches(struct bytes head) {
    struct cursor in = cursor_over(head);
    size_t field_count = 0;
    bool has_body = false;
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        bool is_message = field.type == PROTOBUF_BYTES && field.number != STRING && field.number != COMMENT;
        if (!is_profile_field(&field) || (is_message && !is_valid_message(field.body)))
            return false;
        if (field.type == PROTOBUF_BYTES)
            has_body = true;
        field_count++;
    }
    return has_body && field_count >= MIN_FIELDS_TO_MATCH;
}

static void record_label(struct pprof_stage *pprof, struct bytes message) {
    struct pprof_stage_label label = {0};
    struct cursor in = cursor_over(message);
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        if (field.number == LABEL_KEY)
            label.key = field.value;
        else if (field.number == LABEL_TEXT)
            label.text = field.value;
    }
    if (label.text)
        interner_add(pprof->labels, KEY_OF(label));
}

/* Records which strings a top-level field uses as labels, and which as names of code. */
static void record_string_uses(struct pprof_stage *pprof, const struct protobuf_field *outer) {
    unsigned code_bits = code_fields[outer->number];
    if (outer->number != SAMPLE && !code_bits)
        return;
    struct cursor in = cursor_over(outer->body);
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        if (outer->number == SAMPLE && field.number == SAMPLE_LABEL)
            record_label(pprof, field.body);
        else if (field.number <= MAX_FIELD_NUMBER && (code_bits & (1U << field.number)))
            interner_add(pprof->code, KEY_OF(field.value));
    }
}

static bool names_code(const struct pprof_stage *pprof, uint64_t index) {
    return interner_find(pprof->code, KEY_OF(index)) != INTERNER_NOT_FOUND;
}

typedef VEC(struct bytes) string_table;

/* The strings point into `pending`. If the file ends inside a string, that part of it is included. */
static void read_string_table(const struct pprof_stage *pprof, string_table *strings) {
    struct cursor in = cursor_over((struct bytes){pprof->pending.data, pprof->parsed});
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        if (field.number == STRING)
            vec_push(strings, field.body);
    }
    in = cursor_over(bytes_skip(buffer_bytes(&pprof->pending), pprof->parsed));
    uint64_t tag = cursor_varint(&in);
    uint64_t length = cursor_varint(&in);
    if (tag == (STRING << 3 | PROTOBUF_BYTES) && length > cursor_remaining(&in))
        vec_push(strings, cursor_bytes(&in, cursor_remaining(&in)));
}

static void mask_strings(struct pprof_stage *pprof) {
    struct redactor *redactor = pprof->stage.output.redactor;
    AUTO_FREE string_table strings = {0};
    read_string_table(pprof, &strings);
    AUTO_FREE bool *is_label = xcalloc(strings.count + 1, sizeof *is_label);
    for (uint32_t id = 0; id < interner_count(pprof->labels); id++) {
        const struct pprof_stage_label *label = (const void *)interner_key(pprof->labels, id).data;
        if (label->key >= strings.count || label->text >= strings.count || names_code(pprof, label->text))
            continue;
        struct bytes text = strings.items[label->text];
        quoted_string_mask_label(redactor, strings.items[label->key], (char *)text.data, text.length);
        is_label[label->text] = true;
    }
    for (size_t i = 0; i < strings.count; i++) {
        if (!is_label[i] && !names_code(pprof, i))
            text_stage_mask(redactor, (char *)strings.items[i].data, strings.items[i].length);
    }
}

/* Masks and writes the complete fields. The rest, which is truncated or not a profile, goes to a binary stage. */
static struct error *fall_back(struct pprof_stage *pprof) {
    mask_strings(pprof);
    pprof->fallback = binary_stage_new(pprof->stage.output);
    struct bytes pending = buffer_bytes(&pprof->pending);
    struct error *err = stage_emit(&pprof->stage, bytes_prefix(pending, pprof->parsed));
    if (err)
        return err;
    return stage_write(pprof->fallback, bytes_skip(pending, pprof->parsed));
}

static struct error *pprof_write(struct stage *stage, struct bytes chunk) {
    struct pprof_stage *pprof = (struct pprof_stage *)stage;
    if (pprof->fallback)
        return stage_write(pprof->fallback, chunk);
    if (pprof->pending.length + chunk.length > limit_value(LIMIT_PROFILE_SIZE))
        return limit_error(LIMIT_PROFILE_SIZE, "the profile's strings are too large");
    buffer_add(&pprof->pending, chunk);
    struct cursor in = cursor_over(bytes_skip(buffer_bytes(&pprof->pending), pprof->parsed));
    size_t ready = 0; /* bytes that can be written out now */
    struct protobuf_field field;
    while (protobuf_next(&in, &field)) {
        if (!is_profile_field(&field))
            return fall_back(pprof);
        record_string_uses(pprof, &field);
        pprof->parsed = pprof->pending.length - cursor_remaining(&in);
        if (field.number == STRING)
            pprof->in_strings = true;
        if (!pprof->in_strings)
            ready = pprof->parsed;
    }
    if (pprof->pending.length - pprof->parsed > MAX_FIELD_SIZE)
        return fall_back(pprof);
    struct error *err = stage_emit(stage, (struct bytes){pprof->pending.data, ready});
    stage_discard(&pprof->pending, ready);
    pprof->parsed -= ready;
    return err;
}

static struct error *pprof_finish(struct stage *stage) {
    struct pprof_stage *pprof = (struct pprof_stage *)stage;
    if (!pprof->fallback) {
        struct error *err = fall_back(pprof);
        if (err)
            return err;
    }
    return stage_finish(pprof->fallback);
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
