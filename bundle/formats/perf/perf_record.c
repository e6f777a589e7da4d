#include "formats/perf/perf_record.h"

#include "base/alloc.h"
#include "base/cursor.h"

enum { WORD = 8, BRANCH_BYTES = 24, BUILD_ID_BYTES = 20 };

/* The fields that end every record other than a sample. */
#define TRAILER_FIELDS \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
     PERF_SAMPLE_IDENTIFIER)

static uint64_t read_word_if(struct cursor *in, uint64_t present) {
    return present ? cursor_little_endian(in, WORD) : 0;
}

static size_t count_bits(uint64_t fields) {
    return (size_t)__builtin_popcountll(fields);
}

static struct bytes read_array(struct cursor *in, uint64_t count, size_t size) {
    return cursor_bytes(in, MIN(count, UINT32_MAX) * size);
}

static pid_t next_pid(struct cursor *in) {
    return (pid_t)(uint32_t)cursor_little_endian(in, 4);
}

static void read_task(struct cursor *in, struct perf_record *record) {
    record->pid = next_pid(in);
    record->tid = next_pid(in);
}

static void skip_counts(struct cursor *in, uint64_t format) {
    enum { FORMAT_LOST = 1 << 4 };
    uint64_t count = format & PERF_FORMAT_GROUP ? cursor_little_endian(in, WORD) : 1;
    read_array(in, count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)), WORD);
    read_array(in, count, WORD * (1 + count_bits(format & (PERF_FORMAT_ID | FORMAT_LOST))));
}

static void read_user_state(struct cursor *in, const struct perf_event_attr *event, struct perf_record *record) {
    record->register_abi = read_word_if(in, event->sample_type & PERF_SAMPLE_REGS_USER);
    if (record->register_abi) {
        record->register_mask = event->sample_regs_user;
        record->registers = read_array(in, count_bits(record->register_mask), WORD);
    }
    record->stack = cursor_bytes(in, read_word_if(in, event->sample_type & PERF_SAMPLE_STACK_USER));
    record->stack = bytes_prefix(record->stack, read_word_if(in, record->stack.length));
}

static void read_sample(struct cursor *in, const struct perf_event_attr *event, struct perf_record *record) {
    uint64_t fields = event->sample_type;
    read_word_if(in, fields & PERF_SAMPLE_IDENTIFIER);
    record->ip = read_word_if(in, fields & PERF_SAMPLE_IP);
    if (fields & PERF_SAMPLE_TID)
        read_task(in, record);
    record->time = (int64_t)read_word_if(in, fields & PERF_SAMPLE_TIME);
    read_array(in, count_bits(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)),
               WORD);
    record->period = event->freq ? 1 : event->sample_period;
    if (fields & PERF_SAMPLE_PERIOD)
        record->period = cursor_little_endian(in, WORD);
    if (fields & PERF_SAMPLE_READ)
        skip_counts(in, event->read_format);
    record->chain = read_array(in, read_word_if(in, fields & PERF_SAMPLE_CALLCHAIN), WORD);
    if (fields & PERF_SAMPLE_RAW)
        record->raw = cursor_bytes(in, cursor_little_endian(in, 4));
    if (fields & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = cursor_little_endian(in, WORD);
        read_word_if(in, event->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
        read_array(in, count, BRANCH_BYTES);
    }
    read_user_state(in, event, record);
}

static struct bytes read_name(struct cursor *in) {
    struct bytes rest = cursor_bytes(in, cursor_remaining(in));
    return bytes_cut(&rest, '\0');
}

static void read_mapping(struct cursor *in, struct perf_record *record) {
    read_task(in, record);
    record->start = cursor_little_endian(in, WORD);
    record->length = cursor_little_endian(in, WORD);
    record->offset = cursor_little_endian(in, WORD);
    record->executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
            size_t length = cursor_little_endian(in, 4) & 0xff;
            record->build_id = bytes_prefix(cursor_bytes(in, BUILD_ID_BYTES), length);
        } else {
            cursor_bytes(in, WORD);
            record->inode = cursor_little_endian(in, WORD);
            cursor_bytes(in, WORD);
        }
        cursor_bytes(in, WORD);
    }
    record->name = read_name(in);
}

static void read_trailer(struct cursor *in, const struct perf_event_attr *event, struct perf_record *record) {
    size_t length = count_bits(event->sample_type & TRAILER_FIELDS) * WORD;
    if (!event->sample_id_all || !length || length > cursor_remaining(in))
        return;
    struct cursor trailer = {in->end - length, in->end, false};
    in->end -= length;
    if (event->sample_type & PERF_SAMPLE_TID)
        read_task(&trailer, record);
    record->time = (int64_t)read_word_if(&trailer, event->sample_type & PERF_SAMPLE_TIME);
}

static void read_other(struct cursor *in, struct perf_record *record) {
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_mapping(in, record);
        break;
    case PERF_RECORD_COMM:
        read_task(in, record);
        record->name = read_name(in);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = next_pid(in);
        record->parent_pid = next_pid(in);
        record->tid = next_pid(in);
        record->parent_tid = next_pid(in);
        break;
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        read_word_if(in, record->type == PERF_RECORD_LOST);
        record->lost = cursor_little_endian(in, WORD);
        break;
    default:
        break;
    }
}

bool perf_record_parse(struct bytes data, const struct perf_event_attr *event, struct perf_record *record) {
    struct cursor in = cursor_over(data);
    *record = (struct perf_record){.type = (uint32_t)cursor_little_endian(&in, 4)};
    record->misc = (uint16_t)cursor_little_endian(&in, 4);
    if (record->type == PERF_RECORD_SAMPLE) {
        read_sample(&in, event, record);
    } else {
        read_trailer(&in, event, record);
        read_other(&in, record);
    }
    return !in.overrun;
}

uint64_t perf_record_event_id(struct bytes data, const struct perf_event_attr *any_event) {
    struct cursor in = cursor_over(data);
    bool is_sample = (uint32_t)cursor_little_endian(&in, WORD) == PERF_RECORD_SAMPLE;
    uint64_t fields = any_event->sample_type;
    if (!(fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || !(is_sample || any_event->sample_id_all))
        return 0;
    /* PERF_SAMPLE_IDENTIFIER is the first word of a sample, and the last of any other record. PERF_SAMPLE_ID is further
     * in. */
    if (fields & PERF_SAMPLE_IDENTIFIER)
        fields = 0;
    if (is_sample) {
        read_array(&in, count_bits(fields & (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)),
                   WORD);
    } else {
        size_t words_after = count_bits(fields & (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
        cursor_bytes(&in, cursor_remaining(&in) - (words_after + 1) * WORD);
    }
    return cursor_little_endian(&in, WORD);
}

uint64_t perf_record_register_mask(void) {
    return cpu_arch_host() ? cpu_arch_host()->perf_registers : 0;
}

bool perf_record_thread(const struct perf_record *record, struct unwind_state *state) {
    uint64_t mask = record->register_mask;
    const struct cpu_arch *processor = cpu_arch_from_perf_mask(mask);
    if (!processor || record->register_abi != PERF_SAMPLE_REGS_ABI_64)
        return false;
    *state = (struct unwind_state){.arch = processor, .stack = record->stack};
    struct cursor in = cursor_over(record->registers);
    for (; mask; mask &= mask - 1) {
        unsigned number = processor->from_perf((unsigned)__builtin_ctzll(mask));
        uint64_t value = cursor_little_endian(&in, WORD);
        if (number == CPU_ARCH_PC)
            state->pc = value;
        else if (number != CPU_ARCH_UNUSED_REGISTER)
            unwind_set(state, number, value);
    }
    state->stack_address = state->registers[processor->stack_pointer];
    return true;
}
